"""Show the version, the CPU's vector instructions, the codecs, the GPUs and the plugins."""

import argparse
import ctypes
import platform
from collections.abc import Iterator
from typing import Any

from .. import _native, plugin_manager, sysconfig, version
from .._base.cores import available_cores
from .._base.text import counted, plain, size

_MAJOR, _MINOR = 75, 76  # the driver's numbers for the attributes of the compute capability


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print it as JSON")


def _ask_driver() -> tuple[int | None, list[dict[str, Any]]]:
    """The newest CUDA that the driver runs, and its cards, whether or not Headrace can use them."""
    try:
        cuda = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None, []

    def ask(function: str, *arguments: Any, kind: Any = ctypes.c_int) -> int:
        answer = kind()
        getattr(cuda, function)(ctypes.byref(answer), *arguments)
        return int(answer.value)

    cards = []
    for index in range(ask("cuDeviceGetCount") if cuda.cuInit(0) == 0 else 0):
        device, name = ask("cuDeviceGet", index), ctypes.create_string_buffer(256)
        cuda.cuDeviceGetName(name, len(name), device)
        major, minor = (ask("cuDeviceGetAttribute", part, device) for part in (_MAJOR, _MINOR))
        sm, memory = 10 * major + minor, ask("cuDeviceTotalMem_v2", device, kind=ctypes.c_size_t)
        problem = _native.problem_with_card(sm) or None
        cards.append({"name": name.value.decode(), "sm": sm, "bytes": memory, "problem": problem})
    return ask("cuDriverGetVersion"), cards


def _gather() -> dict[str, Any]:
    driver, cards = _ask_driver()
    return {
        "version": version.HEADRACE,
        "dali_version": version._chosen_dali(),
        "folder": sysconfig.get_lib_dir(),
        "python": platform.python_version(),
        "cores": available_cores(),
        "simd": _native.simd_target(),
        "codecs": dict(_native.codec_libraries()),
        "gpu_architectures": _native.gpu_architectures.split(),
        "driver_cuda": None if driver is None else f"{driver // 1000}.{driver % 1000 // 10}",
        "driver_problem": None if driver is None else _native.problem_with_driver(driver) or None,
        "gpus": cards,
        "plugins": [plugin._asdict() for plugin in plugin_manager.loaded()],
    }


def _gpu_lines(facts: dict[str, Any]) -> Iterator[str]:
    for card in facts["gpus"]:
        yield f"{card['name']}, sm_{card['sm']}, {size(card['bytes'])}"
        if card["problem"]:
            yield f"  {card['problem']}"
    if facts["driver_cuda"] is None:
        yield "none: there is no NVIDIA driver (`headrace run --cpu` runs GPU pipelines without)"
    elif facts["driver_problem"]:
        yield facts["driver_problem"]
    else:
        verdict = "" if _native.gpu_count() else ", and offers no GPU that this build can use"
        yield f"the driver runs CUDA {facts['driver_cuda']}{verdict}"
    built = ", ".join(f"sm_{number}" for number in facts["gpu_architectures"])
    yield f"built with CUDA {_native.cuda_version} for {built}" if built else "built without CUDA"


def _as_text(facts: dict[str, Any]) -> Iterator[str]:
    plugins = [f"{p['path']}: {counted(len(p['operators']), 'operator')}" for p in facts["plugins"]]
    sections = {
        "Headrace": [
            f"{facts['version']}, with the defaults of DALI {facts['dali_version']}",
            f"in {facts['folder']}, on Python {facts['python']}",
        ],
        "CPU": [f"{counted(facts['cores'], 'core')}, SIMD target {facts['simd']}"],
        "Codecs": [f"{formats}: {library}" for formats, library in facts["codecs"].items()],
        "GPU": list(_gpu_lines(facts)),
        "Plugins": plugins or ["none"],
    }
    for title, lines in sections.items():
        for number, line in enumerate(lines):
            yield f"{'' if number else title:10}{plain(line)}"


def main(args: argparse.Namespace) -> int:
    import json

    facts = _gather()
    print(json.dumps(facts, indent=2) if args.json else "\n".join(_as_text(facts)))
    return 0
