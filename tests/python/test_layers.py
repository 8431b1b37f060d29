"""Includes and imports follow the layers that docs/architecture.md lists."""

import ast
import functools
import graphlib
import importlib.util
import re
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = ROOT / "python/headrace"
SUFFIXES = {".c", ".cc", ".cu", ".cuh", ".h", ".hpp"}
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)', re.MULTILINE)


def sources(folder):
    found = sorted(path for path in (ROOT / folder).rglob("*") if path.suffix in SUFFIXES)
    assert found
    return found


def layer_of(path):
    """Such as "src/core", or "include"."""
    top, folder, *_ = path.relative_to(ROOT).parts
    return f"src/{folder}" if top == "src" else top


def first_cells(heading):
    section = (ROOT / "docs/architecture.md").read_text().split(heading)[1].split("\n#")[0]
    return re.findall(r"^\|([^|]*)", section, re.MULTILINE)


def layers():
    """From the lowest."""
    return re.findall(r"`(src/\w+)", "".join(first_cells("### The library")))


def find_cycle(uses):
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return None


@functools.cache
def includes(path):
    """The project's own headers, however their names are written."""
    folders = path.parent, ROOT / "src", ROOT / "include"
    candidates = (folder / name for name in INCLUDE.findall(path.read_text()) for folder in folders)
    return [candidate.resolve() for candidate in candidates if candidate.is_file()]


def reach(path):
    seen, waiting = set(), [path]
    while waiting:
        new = set(includes(waiting.pop())) - seen
        seen |= new
        waiting += new
    return sorted(seen)


def offences(files, headers_of, is_allowed):
    return [
        f"{file.relative_to(ROOT)} includes {header.relative_to(ROOT)}"
        for file in files
        for header in headers_of(file)
        if not is_allowed(layer_of(file), layer_of(header))
    ]


def test_each_folder_has_a_layer():
    assert {layer_of(path) for path in sources("src")} == set(layers())


def test_each_folder_uses_only_those_before_it():
    order = layers()

    def is_allowed(user, used):
        if used == "include":
            return user in ("src/plugin", "src/capi", "src/python")
        if (user, used) == ("src/graph", "src/ops"):
            return False  # it knows operators only through the registry
        return used in order[: order.index(user) + 1]

    assert offences(sources("src"), includes, is_allowed) == []


def test_operator_headers_stay_out_of_cuda_files():
    """They would make nvcc several times slower."""
    files = [path for path in sources("src") if path.suffix in (".cu", ".cuh")]
    assert offences(files, reach, lambda _, used: used not in ("src/op", "src/ops")) == []


def test_public_headers_use_only_each_other():
    assert offences(sources("include"), includes, lambda _, used: used == "include") == []


def folder_uses():
    uses = defaultdict(set)
    for file in sources("src"):
        folder, *others = (str(path.parent.relative_to(ROOT)) for path in [file, *includes(file)])
        uses[folder] |= set(others) - {folder}
    return uses


def test_no_two_folders_need_each_other():
    assert find_cycle(folder_uses()) is None


def test_subfolders_keep_their_order():
    forbidden = {
        "src/kernels/common": r"src/kernels/.*",
        "src/codecs/common": r"src/codecs.*",
        "src/codecs/.*": r"src/codecs",
        "src/io/fs": r"src/io/.*",
        "src/io/formats": r"src/io/datasets.*",
        "src/exec/.*": r"src/exec",
        "src/graph.*": r"src/codecs.*",
    }
    assert [
        f"{user} uses {used}"
        for user, all_used in folder_uses().items()
        for used in all_used
        if any(re.fullmatch(a, user) and re.fullmatch(b, used) for a, b in forbidden.items())
    ] == []


def test_codecs_are_reached_only_through_their_front_headers():
    codecs = ROOT / "src/codecs"
    outside = (file for file in sources("src") if not file.is_relative_to(codecs))
    used = {header for file in outside for header in includes(file)}
    assert {str(path.relative_to(codecs)) for path in used if path.is_relative_to(codecs)} == {
        "image.h",
        "gpu_image.h",
        "audio/audio.h",
        "fits/fits.h",
        *(f"video/{name}.h" for name in ("audio_track", "clip", "index", "gpu/gpu_clips")),
        "jpeg/distortion/distortion.h",
        "jpeg/encoder.h",
        "libraries.h",
    }


def test_data_is_read_only_through_a_file_system():
    direct = re.compile(r"<(dirent|fcntl|unistd|sys/stat|sys/mman)\.h>|<fstream>|fopen|fs/local\.h")
    files = sources("src/io/formats") + sources("src/io/datasets") + sources("src/ops")
    assert [file.name for file in files if direct.search(file.read_text())] == []


def matching(pattern):
    files = (file for file in sources("src") if re.search(pattern, file.read_text()))
    return [str(file.relative_to(ROOT)) for file in files]


def test_what_only_linux_has_is_in_one_file():
    headers = r"<(linux/\w+|link|malloc|sys/(auxv|epoll|eventfd|inotify|random|sendfile|vfs))\.h>"
    calls = (
        r"\b(syscall|prctl|gettid|sched_[gs]et\w+|pthread_\w+_np|madvise|mremap|posix_fadvise"
        r"|fallocate|readahead|memfd_create|statx|pipe2|dl_iterate_phdr|dlinfo|dladdr1)\("
    )
    flags = r"\b(O_(DIRECT|NOATIME|PATH|TMPFILE)|MAP_(POPULATE|HUGETLB)|RUSAGE_THREAD|POLLRDHUP)\b"
    others = r'\bF_OFD_|"/(proc|sys)/'
    assert matching("|".join([headers, calls, flags, others])) == ["src/core/os_linux.cc"]


def test_no_kernel_lists_instruction_sets():
    """One that did would silently take its plain loop on a set that it forgot."""
    assert matching(r"\bHWY_(TARGET\s*[<>=!&]|DISABLED_TARGETS)") == ["src/core/simd_targets.h"]


@functools.cache
def modules():
    found = {}
    for path in sorted(PACKAGE.rglob("*.py")):
        parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
        found[".".join(parts).removesuffix(".__init__")] = path
    return found


def statements(node, with_typing):
    """At any depth, so that an import inside a function counts too."""
    for child in ast.iter_child_nodes(node):
        is_typing = isinstance(child, ast.If) and ast.unparse(child.test) == "TYPE_CHECKING"
        if with_typing or not is_typing:
            yield child
            yield from statements(child, with_typing)


def imports(module, with_typing):
    path, found = modules()[module], set()
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    for node in statements(ast.parse(path.read_text()), with_typing):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            for name in (f"{base}.{alias.name}" for alias in node.names):
                found.add(name if name in modules() or name == "headrace._native" else base)
    return found & modules().keys()


@functools.cache
def python_layers():
    """From the name of a module or package in `headrace` to its row."""
    rows = (re.findall(r"`(\w+)`", cell) for cell in first_cells("### The Python package"))
    return {name: row for row, names in enumerate(rows) for name in names}


def python_layer(module):
    return python_layers()[f"{module}.__init__".split(".")[1]]


def test_each_python_module_has_a_layer():
    assert {f"{module}.__init__".split(".")[1] for module in modules()} == set(python_layers())


def test_python_imports_only_from_its_own_layer_and_those_before_it():
    assert [
        f"{user} imports {used}"
        for user in modules()
        for used in sorted(imports(user, with_typing=True))
        if python_layer(used) > python_layer(user)
    ] == []


def test_no_two_python_modules_need_each_other():
    assert find_cycle({name: imports(name, with_typing=False) for name in modules()}) is None
