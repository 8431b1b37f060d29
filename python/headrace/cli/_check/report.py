"""What was found, and how it is printed."""

import textwrap
from collections import defaultdict
from enum import Enum
from typing import Any, NamedTuple

from ..._base.text import counted, plain

_PLACES_SHOWN = 3


class Status(Enum):
    SUPPORTED = "supported"
    UNCHECKED = "unchecked"
    UNSUPPORTED = "unsupported"


class Place(NamedTuple):
    file: str
    cell: int | None = None
    line: int | None = None

    def __str__(self) -> str:
        cell = f":cell {self.cell}" if self.cell else ""
        return f"{self.file}{cell}" + (f":{self.line}" if self.line else "")


class Finding(NamedTuple):
    status: Status
    feature: str  # such as "fn.resize"; empty for a file that cannot be parsed
    detail: str = ""  # an argument, such as 'device="gpu"'
    reason: str = ""
    may_be_a_plugins: bool = False


class Report:
    def __init__(self) -> None:
        self.files = 0
        self._found: set[tuple[Place, Finding]] = set()

    def add(self, place: Place, finding: Finding) -> None:
        self._found.add((place, finding))

    def add_unparsed(self, place: Place, reason: str) -> None:
        self.add(place, Finding(Status.UNCHECKED, "", reason=f"cannot be parsed: {reason}"))

    def findings(self, status: Status | None = None) -> list[tuple[Place, Finding]]:
        """In the order of their places."""
        loads_plugins = any(f.feature.startswith("plugin_manager.load") for _, f in self._found)
        found = []
        for place, finding in self._found:
            if finding.may_be_a_plugins and loads_plugins:
                reason = "it is not built in; a plugin that the program loads may have it"
                finding = finding._replace(status=Status.UNCHECKED, reason=reason)
            if status in (None, finding.status):
                found.append((place, finding))
        return sorted(found, key=lambda f: (f[0].file, f[0].cell or 0, f[0].line or 0, f[1][1:]))

    def as_json(self) -> dict[str, Any]:
        findings = [
            {
                **place._asdict(),
                "status": finding.status.value,
                "feature": finding.feature,
                "argument": finding.detail or None,
                "reason": finding.reason or None,
            }
            for place, finding in self.findings()
        ]
        return {"version": 1, "files": self.files, "findings": findings}

    def _supported_lines(self) -> list[str]:
        places: dict[str, dict[Place, None]] = defaultdict(dict)
        details: dict[str, set[str]] = defaultdict(set)
        for place, finding in self.findings(Status.SUPPORTED):
            if finding.detail:
                details[finding.feature].add(finding.detail)
            else:
                places[finding.feature][place] = None
        lines = []
        width = max(map(len, places), default=0)
        for feature in sorted(places, key=str.lower):
            shown = ", ".join(map(str, list(places[feature])[:_PLACES_SHOWN]))
            hidden = len(places[feature]) - _PLACES_SHOWN
            lines.append(f"{feature:{width}}  {shown}" + f" and {hidden} more" * (hidden > 0))
            arguments = ", ".join(sorted(details[feature]))
            lines += textwrap.wrap(arguments, 96, initial_indent="    ", subsequent_indent="    ")
        return lines

    def _problem_lines(self, status: Status) -> list[str]:
        lines = []
        for place, finding in self.findings(status):
            subject = finding.feature + (f"({finding.detail})" if finding.detail else "")
            lines.append(": ".join(filter(None, [str(place), subject, finding.reason])))
        return lines

    def as_text(self, only_problems: bool = False) -> str:
        unchecked = self._problem_lines(Status.UNCHECKED)
        unsupported = self._problem_lines(Status.UNSUPPORTED)
        sections = {
            "Supported": [] if only_problems else self._supported_lines(),
            "Not checked": unchecked,
            "Not supported": unsupported,
        }
        parts = [
            "\n".join([title, *(f"  {plain(line)}" for line in lines)])
            for title, lines in sections.items()
            if lines
        ]
        features = {finding.feature for _, finding in self.findings(Status.SUPPORTED)}
        counts = (
            f"{len(features)} supported, {len(unsupported)} not supported, "
            f"{len(unchecked)} not checked"
        )
        summary = counts if self._found else "no use of DALI found"
        return "\n\n".join([*parts, f"{counted(self.files, 'file')}: {summary}."])
