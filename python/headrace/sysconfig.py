"""The folders and flags that a plugin's build needs."""

import os

from . import _native

__all__ = [
    "get_compile_flags",
    "get_include_dir",
    "get_include_flags",
    "get_lib_dir",
    "get_link_flags",
]


def get_lib_dir() -> str:
    """The folder that holds libdali.so."""
    return _native.library_folder()


def get_include_dir() -> str:
    return os.path.join(get_lib_dir(), "include")


def get_include_flags() -> list[str]:
    return [f"-I{get_include_dir()}"]


def get_compile_flags() -> list[str]:
    """The same as DALI's, although a plugin works with either of libstdc++'s ABIs."""
    return [*get_include_flags(), "-D_GLIBCXX_USE_CXX11_ABI=1"]


def get_link_flags() -> list[str]:
    """The same as DALI's. Only a plugin that calls the C API needs them."""
    return [f"-L{get_lib_dir()}", "-ldali"]
