"""Finds credentials with botocore and google-auth, where they are installed."""

import functools
import os
from typing import Any


def find(service: str) -> list[str]:
    """Names and their values, in turn."""
    found = _aws() if service == "aws" else _google()
    return [part for name, value in found.items() if value for part in (name, value)]


def _settings(prefix: str) -> tuple[Any, ...]:
    """What is found is kept, and renews itself, until these change."""
    return os.getpid(), *(item for item in os.environ.items() if item[0].startswith(prefix))


@functools.lru_cache(maxsize=1)
def _aws_session(_settings: tuple[Any, ...]) -> Any:
    import botocore.session

    return botocore.session.Session()


def _aws() -> dict[str, str | None]:
    try:
        session = _aws_session(_settings("AWS_"))
    except ImportError:
        return {}
    found = {"region": session.get_config_variable("region")}
    credentials = session.get_credentials()
    if credentials is None:
        return found
    keys = credentials.get_frozen_credentials()
    return {**found, "key_id": keys.access_key, "secret": keys.secret_key, "token": keys.token}


@functools.lru_cache(maxsize=1)
def _google_credentials(_settings: tuple[Any, ...]) -> Any:
    import google.auth

    try:
        return google.auth.default(["https://www.googleapis.com/auth/devstorage.read_only"])[0]
    except google.auth.exceptions.DefaultCredentialsError:
        if os.environ.get("GOOGLE_APPLICATION_CREDENTIALS"):
            raise
        return None  # public buckets need none


def _google() -> dict[str, str | None]:
    try:
        from google.auth.transport.requests import Request
    except ImportError:
        return {}
    credentials = _google_credentials(_settings("GOOGLE_"))
    if credentials is None:
        return {}
    if not credentials.valid:
        credentials.refresh(Request())
    return {"token": credentials.token, "project": credentials.quota_project_id}
