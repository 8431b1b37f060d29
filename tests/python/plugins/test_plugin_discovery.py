"""Operators are found however their code came into the process."""

import ctypes
import errno
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from plugin_builds import (
    SOURCES,
    compile_object,
    compile_plugin,
    headrace,
    link_program,
    plain,
    run,
)

from headrace import fn, plugin_manager, sysconfig, types
from helpers import apply, pipeline_of


def save(path, **arguments):
    def graph():
        return fn.increment(types.Constant(np.int32(41), device="cpu"), **arguments)

    path.write_bytes(pipeline_of(graph, device_id=None).serialize())
    return path


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("discovery")
    operator = compile_object(folder / "op.o", SOURCES / "increment.cc", "-fvisibility=hidden")
    main = compile_object(folder / "main.o", SOURCES / "client.c")
    library = compile_plugin(folder / "libincrement.so", operator)
    ctypes.CDLL(library)
    return SimpleNamespace(
        operator=operator,
        main=main,
        library=library,
        client=link_program(folder / "client", main),
        saved=save(folder / "saved"),
    )


def output_of(*command, **variables):
    done = run(*command, env={**os.environ, **{k: str(v) for k, v in variables.items()}})
    assert done.stderr == ""
    return done.stdout


def test_dlopen_before_and_after_the_start(built):
    opening, running = ["dlopen", built.library], ["run", built.saved]
    assert output_of(built.client, *opening, "init", *running) == "42\n"
    before, *after = output_of(
        built.client, "init", *running, *opening, *running, "dlclose", *running
    ).splitlines()
    assert "unknown operator Increment" in before
    assert after == ["42", "42"]


def test_a_library_that_was_closed_unused_may_be_replaced(built, tmp_path):
    first = plain(tmp_path / "libfirst.so", "Increment")
    steps = ["dlopen", first, "dlclose", "dlopen", built.library, "run", built.saved]
    assert output_of(built.client, *steps) == "42\n"


@pytest.mark.parametrize("flags", [[], ["-no-pie", "-s", "-Wl,--gc-sections"], ["-fuse-ld=gold"]])
def test_inside_the_program(built, tmp_path, flags):
    program = link_program(tmp_path / "program", built.main, built.operator, *flags)
    assert output_of(program, "run", built.saved) == "42\n"


def test_linked_to_the_program_beside_a_faulty_one(built, tmp_path):
    faulty = plain(tmp_path / "libfaulty.so", "Flip")
    inside = compile_object(tmp_path / "inside.o", SOURCES / "plain.c", '-DNAME="Inside"')
    words = [built.main, inside, "-Wl,--no-as-needed", faulty, built.library]
    done = run(link_program(tmp_path / "program", *words), *["run", built.saved] * 2)
    assert done.stdout == "42\n42\n"
    (warning,) = done.stderr.splitlines()
    assert "libfaulty.so were refused: there is already a built-in operator named Flip" in warning


def test_a_look_up_in_a_static_initialiser_hides_no_later_operator(built, tmp_path):
    words = ["-DLOOKS_UP_EARLY", built.main, SOURCES / "increment.cc"]
    program = link_program(tmp_path / "program", *words)
    assert output_of(program, "run", built.saved, SAVED_PIPELINE=built.saved) == "42\n"


@pytest.mark.parametrize("steps", [["init"], []])
def test_the_c_api_preloads(built, steps):
    command = [built.client, *steps, "run", built.saved]
    assert output_of(*command, DALI_PRELOAD_PLUGINS=built.library) == "42\n"


def test_each_threads_first_call_waits_for_the_preloads(built, tmp_path):
    source = tmp_path / "slow.c"
    source.write_text(
        "#include <poll.h>\n"
        "__attribute__((constructor)) static void dawdle(void) { poll(0, 0, 200); }\n"
    )
    plugins = f"{plain(tmp_path / 'libslow.so', 'Slow', source)}:{built.library}"
    assert output_of(built.client, "race", built.saved, DALI_PRELOAD_PLUGINS=plugins) == "42\n42\n"


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (['-DALSO_SCHEMA="Lonely"'], "Lonely has no operator"),
        (['-DALSO_OPERATOR="Increment"'], "registered twice"),
        (["-DNEWER"], "version 1000 of the plugin ABI"),
        (["-Wl,--version-script=map"], "entry point is hidden"),
    ],
)
def test_a_refusal_is_one_warning_and_explains_the_error(
    built, tmp_path, monkeypatch, flags, words
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "map").write_text("{ local: *; };")
    faulty = plain(tmp_path / "libfaulty.so", "Increment", *flags)
    running = ["run", built.saved]
    done = run(built.client, "dlopen", faulty, *running * 2, "dlopen", built.library, *running)
    assert done.stdout.count("unknown operator Increment") == 2
    assert (done.stdout.count(str(faulty)), done.stdout.count(words)) == (2, 2)
    assert done.stdout.endswith("\n42\n")
    assert done.stderr.count(words) == 1


@pytest.mark.parametrize(
    ("code", "result", "error"),
    [(errno.ENOENT, "PATH_NOT_FOUND", FileNotFoundError), (errno.EIO, "IO_ERROR", OSError)],
)
def test_a_system_error_keeps_its_kind(built, tmp_path, code, result, error):
    saved = save(tmp_path / "saved", errno=code)
    printed = output_of(built.client, "dlopen", built.library, "run", saved)
    assert printed.startswith(f"DALI_ERROR_{result}: ")
    assert f"the table: {os.strerror(code)}" in printed
    with pytest.raises(error) as caught:
        apply(lambda x: fn.increment(x, errno=code), [np.zeros(1, np.int32)])
    assert isinstance(caught.value, RuntimeError)


CTYPES = """
import ctypes, sys
ctypes.CDLL(sys.argv[1])
from nvidia.dali import fn
ctypes.CDLL(sys.argv[2])
print(fn.increment.__name__, fn.linked.__name__)
"""


def test_ctypes_before_and_after_the_import(built, tmp_path):
    flags = ["-Wl,--no-as-needed", *sysconfig.get_link_flags()]
    linked = plain(tmp_path / "liblinked.so", "Linked", *flags)
    done = headrace("run", sys.executable, "-c", CTYPES, built.library, linked)
    assert done.stdout == "increment linked\n"


def test_python_tells_of_a_refusal(tmp_path):
    ctypes.CDLL(plain(tmp_path / "libhalf.so", "half__Made", '-DALSO_SCHEMA="HalfLonely"'))
    with (
        pytest.warns(RuntimeWarning, match="libhalf.so were refused"),
        pytest.raises(AttributeError, match=r"It is in .*libhalf\.so.*HalfLonely has no operator"),
    ):
        _ = fn.half


def test_dlopen_on_many_threads_and_then_load_library(tmp_path):
    paths = [plain(tmp_path / f"lib{i}.so", f"opened__Op{i}") for i in range(4)]

    def open_and_use(i):
        ctypes.CDLL(paths[i % 4])
        return apply(getattr(fn.opened, f"op{i % 4}"), [np.array([i])])[0].item()

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(open_and_use, range(32))) == list(range(32))
    plugin_manager.load_library(paths[0])
    listed = [plugin.path for plugin in plugin_manager.loaded()]
    assert [listed.count(str(path)) for path in paths] == [1] * 4


@pytest.mark.gpu
def test_gpu_memory_in_a_program_that_is_no_plugin(tmp_path):
    program = link_program(tmp_path / "program", "-Wl,--as-needed", SOURCES / "no_plugin.cc")
    assert output_of(program) == "1 2 1 in 2\n"


def test_a_client_library_with_no_operators_is_no_refused_plugin(built, tmp_path):
    source, symbols = tmp_path / "client.cc", tmp_path / "map"
    source.write_text("#include <dali/pipeline/pipeline.h>\n")
    symbols.write_text("{ local: *; };")
    hiding = f"-Wl,--version-script={symbols}"
    library = compile_plugin(tmp_path / "libclient.so", "-std=c++17", source, hiding)
    assert "refused" not in output_of(built.client, "dlopen", library, "run", built.saved)
