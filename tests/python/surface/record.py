"""Records the public surface in tests/surface, or in another folder."""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name
from unittest import mock

import surface_records

# Their absence, like a plugin's presence, must not change the record.
OPTIONAL_PACKAGES = (
    *("jax", "jax.numpy", "jax.sharding", "numba", "paddle", "tensorflow", "torch"),
    *("torch.utils", "torch.utils.data", "torch.utils.data._utils.collate", "torch.utils.dlpack"),
    *("torchdata.nodes", "torchvision", "torchvision.transforms", "torchvision.transforms.v2"),
)


def c_symbols():
    from headrace import sysconfig

    record = {}
    for library in ("libdali.so", "libdali_operators.so"):
        command = ["nm", "--dynamic", "--defined-only", Path(sysconfig.get_lib_dir(), library)]
        listing = subprocess.check_output(command, text=True)
        for name, version in re.findall(r" [^Aa\s] ([^_\s]\w*)@*(\S*)$", listing, re.MULTILINE):
            record.setdefault(f"{library}:{version or 'unversioned'}", []).append(name)
    return {key: sorted(names) for key, names in record.items()}


def describe_parser(path, parser):
    record, flags, operands = {}, [], []
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, subparser in action.choices.items():
                record |= describe_parser(f"{path}/{name}", subparser)
            continue
        if action.dest == "help":
            continue
        names = action.option_strings or [f"{len(operands) + 1}:"]
        value = {0: "", None: "<one>"}.get(action.nargs, f"<{action.nargs}>")
        is_required = action.required and action.nargs not in ("*", argparse.REMAINDER)
        for name in names:
            words = flags if action.option_strings else operands
            words.append(name + value + "!" * is_required)
            flags += [f"{name}={choice}" for choice in action.choices or ()]
    return record | {path: operands + sorted(flags)}


def commands():
    class Parsing(Exception):
        pass

    def stop(parser, *_):
        raise Parsing(parser)

    project = (surface_records.ROOT / "pyproject.toml").read_text()
    record = {}
    for name, function in re.findall(r'^(\S+) = "(headrace\.\S+:\w+)"', project, re.MULTILINE):
        try:
            with mock.patch.object(argparse.ArgumentParser, "parse_args", stop):
                resolve_name(function)()
        except Parsing as parsing:
            record |= describe_parser(name, *parsing.args)
    return record


def describe_argument(info):
    from python_surface import literal

    from headrace._graph import describe

    if info.renamed_to:
        return f"{info.name}>{info.renamed_to}"
    word = f"{info.name}:{f'[{info.kind}]' if info.is_list else info.kind}"
    if info.required:
        word += "!"
    elif info.default is not None:
        word += f"={literal(describe._default(info))}"
    return word + "@sample" * info.per_sample + "@frame" * info.per_frame


def operators():
    """Saved pipelines name the hidden ones, so those count too."""
    from headrace import _native
    from headrace._graph import catalog

    public = {schema.name for schema in catalog.public_schemas()}
    record, old = {}, set()
    for schema in _native.schemas():
        if not schema.is_built_in:
            continue
        words = [f"fn.{catalog.function_path(schema.name)}"] if schema.name in public else []
        if schema.alias_of:
            words.append(f"same:{schema.alias_of}")
            old.add(schema.name)
        else:
            words += sorted(schema.backends)
            words += [
                f"{place + 1}:{'' if info.is_optional else '!'}"
                for place, info in enumerate(schema.inputs)
            ]
            words += [f"{len(schema.inputs) + 1}:*"] * (schema.max_inputs > len(schema.inputs))
            words += sorted(map(describe_argument, schema.arguments))
        record[schema.name] = words

    common = set.intersection(*(set(words) for name, words in record.items() if name not in old))
    common -= {"cpu", "gpu"}
    own = {name: [word for word in words if word not in common] for name, words in record.items()}
    return {"*": sorted(common), **own}


def python():
    import python_surface

    return python_surface.describe()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=surface_records.FOLDER)
    parser.add_argument(
        "--allow-breaks", action="store_true", help="for what no release has promised yet"
    )
    args = parser.parse_args()
    os.environ["DALI_PRELOAD_PLUGINS"] = ""
    sys.modules.update({name: mock.MagicMock() for name in OPTIONAL_PACKAGES})
    # A class that inherits from a mock would be a mock too.
    sys.modules["tensorflow"].data.Dataset = sys.modules["torch"].utils.data.DataLoader = object
    sys.modules["torchdata.nodes"].BaseNode = object

    refused = []
    for describe in (c_symbols, commands, operators, python):
        path, record = args.folder / f"{describe.__name__}.txt", describe()
        breaks = []
        if path.exists() and not args.allow_breaks:
            breaks, _ = surface_records.compare(surface_records.from_text(path.read_text()), record)
        if not breaks:
            path.write_text(surface_records.to_text(record))
        refused += breaks
    if refused:
        sys.exit("\n  ".join(["Only --allow-breaks records these:", *refused]))


if __name__ == "__main__":
    main()
