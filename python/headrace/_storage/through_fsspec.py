"""Reads the URLs whose schemes are not built in."""

from typing import Any


def _locate(url: str) -> tuple[Any, str]:
    try:
        import fsspec
    except ImportError:
        raise ImportError("this scheme is not built in, so `pip install fsspec`") from None
    file_system, path = fsspec.core.url_to_fs(url)
    # Readers join "." to a folder, which only real file systems understand.
    return file_system, "/".join(part for part in path.split("/") if part != ".")


def size(url: str) -> list[str]:
    file_system, path = _locate(url)
    info = file_system.info(path)
    if info["type"] == "directory":
        raise IsADirectoryError("it is a folder, not a file")
    return [str(int(info["size"]))]


def read(url: str, start: str, end: str) -> list[bytes]:
    file_system, path = _locate(url)
    return [bytes(file_system.cat_file(path, start=int(start), end=int(end)))]


def entries(url: str) -> list[str]:
    """Names and their kinds, in turn."""
    file_system, path = _locate(url)
    found = []
    for info in file_system.ls(path, detail=True):
        if info["name"].strip("/") != path.strip("/"):
            found += [info["name"].rstrip("/").rpartition("/")[2], info["type"]]
    return found


def kind(url: str) -> list[str]:
    file_system, path = _locate(url)
    try:
        return [file_system.info(path)["type"]]
    except FileNotFoundError:
        return []
