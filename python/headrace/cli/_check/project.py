"""The files to check, and the imports among them."""

import os
from collections.abc import Iterable
from pathlib import Path

from . import sources
from .reading import Reader
from .report import Place, Report
from .values import Module


class Project:
    def __init__(self, paths: Iterable[Path]) -> None:
        self.report = Report()
        found = (file for path in paths for file in sources.find(path, self.report.add_unparsed))
        self._files = {Path(os.path.abspath(file)): file for file in found}
        self._modules: dict[Path, Module] = {}
        self._by_last_name: dict[str, list[Path]] = {}
        for file in self._files:
            if file.suffix == ".py":
                self._by_last_name.setdefault(_import_path(file).name, []).append(file)

    def check(self) -> Report:
        for file in self._files:
            self._read(file)
        self.report.files = len(self._files)
        return self.report

    def _read(self, file: Path) -> Module:
        if file not in self._modules:
            shown = self._files[file]
            reader = Reader(self, str(shown))
            self._modules[file] = Module(str(shown), reader.names)  # first, for circular imports
            try:
                reader.read_file(sources.parse(shown, self.report.add_unparsed))
            except RecursionError:
                self.report.add_unparsed(Place(str(shown)), "it is nested too deeply")
        return self._modules[file]

    def module(self, name: str, importer: str, level: int = 0) -> Module | None:
        """Of the files that `name` may mean, the one nearest to the importer."""
        here, parts = Path(os.path.abspath(importer)), tuple(filter(None, name.split(".")))
        if level > len(here.parents):
            return None
        if level > 0:
            parts = (*here.parents[level - 1].parts, *parts)
        files = [
            file
            for file in self._by_last_name.get(parts[-1], [])
            if _import_path(file).parts[-len(parts) :] == parts and file != here
        ]
        nearest = max(files, key=lambda file: len(os.path.commonpath([file, here])), default=None)
        return self._read(nearest) if nearest else None


def _import_path(file: Path) -> Path:
    return file.parent if file.stem == "__init__" else file.with_suffix("")
