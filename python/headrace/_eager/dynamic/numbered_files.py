"""A series of files, named by a pattern such as "run/ckpt_{seq:04d}.json"."""

import glob
import os
import re
import string

from ...errors import BadValueError


class NumberedFiles:
    def __init__(self, pattern: str | os.PathLike[str]) -> None:
        self._pattern = re.sub("/+", "/", os.fspath(pattern))  # as `glob` gives its paths
        try:
            parts = list(string.Formatter().parse(self._pattern))
            if [field for _, field, _, _ in parts if field is not None] != ["seq"]:
                raise ValueError("it must have `{seq}` once, and no other field")
            place = next(i for i, (_, field, _, _) in enumerate(parts) if field) + 1
            self._before = "".join(text for text, *_ in parts[:place])
            self._after = "".join(text for text, *_ in parts[place:])
            if any(self._number(self._pattern.format(seq=n)) != n for n in (1, 1234)):
                raise ValueError("`{seq}` must be written in decimal digits")
        except (ValueError, LookupError) as error:
            raise BadValueError(f"{self._pattern!r} is not a pattern of files: {error}") from None

    def _number(self, path: str) -> int | None:
        digits = path[len(self._before) : len(path) - len(self._after)]
        return int(digits) if digits.isdecimal() else None

    def _existing(self) -> dict[int, str]:
        found = glob.iglob(f"{glob.escape(self._before)}*{glob.escape(self._after)}")
        numbered = ((self._number(path), path) for path in found)
        return {number: path for number, path in numbered if number is not None}

    def last(self) -> str | None:
        existing = self._existing()
        return existing[max(existing)] if existing else None

    def next(self) -> str:
        return self._pattern.format(seq=max(self._existing(), default=-1) + 1)
