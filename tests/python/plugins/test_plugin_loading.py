"""Loading is all or nothing, and says what is wrong."""

import os
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from plugin_builds import SOURCES, compile_plugin, headrace, plain, run

from headrace import fn, plugin_manager, sysconfig
from headrace.plugin_manager import load_directory, load_library
from helpers import apply

BATCH = [np.arange(n, dtype=np.int16) for n in (3, 0, 5)]


def passes_on(operator):
    return [sample.tolist() for sample in apply(operator, BATCH)] == [x.tolist() for x in BATCH]


def refusal(path):
    before = dir(fn), plugin_manager.loaded()
    for _ in range(2):
        with pytest.raises(RuntimeError) as caught:
            load_library(path)
    assert (dir(fn), plugin_manager.loaded()) == before
    assert os.path.basename(path) in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (['-DALSO_SCHEMA="Flip"', '-DALSO_OPERATOR="Flip"'], "built-in operator named Flip"),
        (['-DALSO_SCHEMA="Lonely"'], "Lonely has no operator"),
        (['-DALSO_OPERATOR="Lonely"'], "Lonely has no schema"),
        (['-DALSO_OPERATOR="Refused"'], "registered twice"),
        (["-DIMPORTS=nowhere_defined", "-Wl,-z,now"], "undefined symbol: nowhere_defined"),
        (["-DIMPORTS=_ZN4dali8OpSchema8NumInputEi"], "built for NVIDIA DALI"),
        (['-DALIAS="Flip"', '-DALIAS_OF="Refused"'], "built-in operator named Flip"),
        (['-DALIAS="Other"', '-DALIAS_OF="Nothing"'], "alias of Nothing, which is no operator"),
        (['-DALIAS="Other"', '-DALIAS_OF="Other"'], "alias Other leads in a circle"),
        (["-DNEWER"], "version 1000 of the plugin ABI"),
    ],
)
def test_a_faulty_plugin_adds_nothing(tmp_path, flags, words):
    assert words in refusal(plain(tmp_path / "libfaulty.so", "Refused", *flags))


def test_an_unresolved_function_is_named_and_the_library_loads(tmp_path):
    (tmp_path / "more.c").write_text("int absent_too(void); int more(void) {return absent_too();}")
    words = ["-DIMPORTS=_ZN4dali6absentEi", tmp_path / "more.c", "-Wl,-z,lazy"]
    with pytest.warns(RuntimeWarning, match="liblazy.so uses functions") as caught:
        load_library(plain(tmp_path / "liblazy.so", "Lazy", *words), global_symbols=True)
    (warning,) = caught
    names = re.search("process: (.*);", str(warning.message))[1]
    assert sorted(names.split(", ")) == ["absent_too", "dali::absent(int)"]
    assert passes_on(fn.lazy)


@pytest.mark.parametrize(
    ("flag", "words"),
    [("-DIMPORTS=_ZN4dali8OpSchema8NumInputEi", "was built for NVIDIA DALI"), ("-DNEWER", "needs")],
)
@pytest.mark.filterwarnings("ignore:.*libtheirs.so were refused")
def test_an_unfit_dependency(tmp_path, flag, words):
    inner = plain(tmp_path / "libtheirs.so", "Theirs", flag)
    outer = plain(tmp_path / "libours.so", "Ours", "-Wl,--no-as-needed", inner)
    assert f"libtheirs.so, and it {words}" in refusal(outer)
    assert not hasattr(fn, "ours")


def test_a_schema_that_throws(tmp_path):
    library = compile_plugin(tmp_path / "libthrowing.so", "-std=c++17", SOURCES / "throwing.cc")
    assert "no such setting" in refusal(library)


def test_files_that_are_no_plugins(tmp_path):
    assert "no such file" in refusal(tmp_path / "libmissing.so")
    assert "empty" in refusal("")
    whole = plain(tmp_path / "libwhole.so", "Cut").read_bytes()
    for size in range(0, len(whole), 997):
        (tmp_path / "libcut.so").write_bytes(whole[:size])
        assert ("cut short" if size else "not a shared library") in refusal(tmp_path / "libcut.so")
    (tmp_path / "map").write_text("{ local: *; };")
    hidden = plain(tmp_path / "libhidden.so", "Hidden", f"-Wl,--version-script={tmp_path}/map")
    assert "hidden" in refusal(hidden)


def test_a_mended_plugin_loads_once_and_its_copy_does_not(tmp_path):
    path = tmp_path / "libmended.so"
    refusal(plain(path, "Mended", '-DALSO_SCHEMA="Lonely"'))
    load_library(plain(path, "Mended"))
    load_library(str(path))
    assert passes_on(fn.mended)
    (tmp_path / "libcopy.so").write_bytes(path.read_bytes())
    assert "libmended.so" in refusal(tmp_path / "libcopy.so")


def test_the_current_folder_is_searched_only_for_a_path(tmp_path, monkeypatch):
    plain(tmp_path / "libhere.so", "Here")
    monkeypatch.chdir(tmp_path)
    assert "./libhere.so" in refusal("libhere.so")
    load_library(Path("libhere.so"))
    assert passes_on(fn.here)


def test_a_folder_loads_in_order_and_may_share_symbols(tmp_path):
    plain(tmp_path / "b/libdali_user.so", "tree__User", "-DIMPORTS=tree_symbol", "-Wl,-z,now")
    plain(tmp_path / "a/libdali_giver.so", "tree__Giver", "-DEXPORTS=tree_symbol")
    plain(tmp_path / "libother.so", "tree__Other")
    with pytest.raises(RuntimeError, match="tree_symbol"):
        load_directory(tmp_path)
    load_directory(tmp_path, global_symbols=True)
    load_directory(tmp_path / "missing")
    assert dir(fn.tree) == ["giver", "user"]


def test_the_libraries_that_a_plugin_links_to_are_loaded_too(tmp_path):
    inner = plain(tmp_path / "libinner.so", "Inner")
    load_library(plain(tmp_path / "libouter.so", "Outer", "-Wl,--no-as-needed", inner))
    load_library(inner)
    assert passes_on(lambda x: fn.outer(fn.inner(x)))


def test_loading_on_many_threads_while_pipelines_run(tmp_path):
    paths = [plain(tmp_path / f"lib{i}.so", f"many__Op{i}") for i in range(4)]

    def load_and_use(i):
        load_library(paths[i % 4])
        return passes_on(getattr(fn.many, f"op{i % 4}"))

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(load_and_use, range(32)))


def test_plugins_that_load_by_themselves(tmp_path):
    plain(tmp_path / "site/offer/libdali_offer.so", "Offered")
    (tmp_path / "site/offer-1.dist-info").mkdir()
    (tmp_path / "site/offer-1.dist-info/entry_points.txt").write_text(
        "[headrace.plugins]\noffer = offer\n"
    )
    path = os.pathsep.join(filter(None, [str(tmp_path / "site"), os.environ.get("PYTHONPATH")]))
    env = {**os.environ, "PYTHONPATH": path}
    assert "fn.offered" in headrace("plugin", "list", env=env).stdout

    env["DALI_PRELOAD_PLUGINS"] = f"{tmp_path}/gone.so:{plain(tmp_path / 'x.so', 'Listed')}"
    listing = headrace("plugin", "list", env=env)
    assert listing.stdout.split("\n")[1:] == ["  fn.listed", ""]
    assert "gone.so" in listing.stderr


def test_a_new_project_builds_and_passes_its_test(tmp_path):
    headrace("plugin", "new", "my_gain", cwd=tmp_path)
    project = tmp_path / "my_gain"
    package = f"-Dheadrace_DIR={sysconfig.get_lib_dir()}/cmake"
    run("cmake", "-B", "build", package, "-DCMAKE_BUILD_TYPE=Debug", cwd=project)
    run("cmake", "--build", "build", cwd=project)
    assert "1 passed" in run(sys.executable, "-m", "pytest", cwd=project).stdout


CLIENT = """
#include <dali/plugin/plugin_manager.h>
#include <iostream>
int main(int, char** argv) {
  dali::PluginManager::LoadDefaultPlugins();
  dali::PluginManager::LoadDirectory(argv[1]);
  dali::PluginManager::LoadLibrary("libnowhere.so", false, true);
  for (char** path = argv + 2; *path; path++) {
    try {
      dali::PluginManager::LoadLibrary(*path);
      std::cout << "loaded\\n";
    } catch (const dali::DALIException& error) {
      std::cout << (std::string(error.what()).find("libdali_") + 1 ? "taken\\n" : error.what());
    }
  }
}
"""


def test_loading_from_cpp_and_from_the_default_folder(tmp_path):
    installed, libraries = Path(sysconfig.get_lib_dir()), tmp_path / "lib"
    libraries.mkdir()
    shutil.copy(installed / "libheadrace.so", libraries)
    plain(libraries / "plugin/libdali_default.so", "Default")
    plain(tmp_path / "folder/deep/libdali_found.so", "Found")
    others = [plain(tmp_path / f"{name}.so", name) for name in ("Default", "Found", "New")]
    (tmp_path / "client.cc").write_text(CLIENT)
    flags = [f"-I{sysconfig.get_include_dir()}", f"-L{installed}", "-ldali"]
    run("g++", tmp_path / "client.cc", *flags, "-o", tmp_path / "client")
    # The last is where a wheel has what the library needs.
    search = {**os.environ, "LD_LIBRARY_PATH": f"{libraries}:{installed}:{installed}.libs"}
    done = run(tmp_path / "client", tmp_path / "folder", *others, env=search)
    assert done.stdout.split() == ["taken", "taken", "loaded"]
    assert "libnowhere.so" in done.stderr
