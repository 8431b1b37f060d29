import json
import sys
import textwrap
from pathlib import Path

import pytest

import headrace.experimental.dynamic as ndd
from headrace.cli import main

ROOT = Path(__file__).parents[2]


@pytest.fixture
def check(tmp_path, capsys, monkeypatch):
    """Checks files, and gives (status, feature, argument) for each use at each "file:line"."""
    monkeypatch.chdir(tmp_path)

    def run(text="", **files):
        for name, content in {"a": text, **files}.items():
            path = Path(name if "." in name else f"{name}.py")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(textwrap.dedent(content).lstrip("\n"))
        main(["check", ".", "--json"])
        return [
            (f["status"], f["feature"], f["argument"], f"{f['file']}:{f['line']}")
            for f in json.loads(capsys.readouterr().out)["findings"]
        ]

    return run


def problems(findings):
    return [finding for finding in findings if finding[0] != "supported"]


@pytest.mark.parametrize(
    ("prelude", "path"),
    [
        ("import nvidia.dali", "nvidia.dali.fn.readers.movie"),
        ("import nvidia.dali.fn as f", "f.readers.movie"),
        ("import nvidia.dali as d; r = d.fn.readers", "r.movie"),
        ("from nvidia import dali", "dali.fn.readers.movie"),
        ("from nvidia.dali.fn import readers as r", "r.movie"),
        ("from nvidia.dali.fn import *", "readers.movie"),
        ("from headrace import fn", "getattr(fn.readers, 'movie')"),
        ("import importlib", "importlib.import_module('nvidia.dali.fn').readers.movie"),
        ("from importlib import import_module as i", "i('.fn', 'nvidia.dali').readers.movie"),
        ("import importlib; p = 'nvidia'", "importlib.import_module(f'{p}.dali.fn').readers.movie"),
        ("p = 'nvidia.dali'", "__import__(p + '.fn').dali.fn.readers.movie"),
        ("", "__import__('nvidia.dali.fn', fromlist=['readers']).readers.movie"),
        ("import sys", "sys.modules['nvidia.dali.fn'].readers.movie"),
        ("import pkgutil", "pkgutil.resolve_name('nvidia.dali:fn').readers.movie"),
        ("import pytest", "pytest.importorskip('nvidia.dali').fn.readers.movie"),
        ("fn, _ = tools.optional_import('nvidia.dali.fn')", "fn.readers.movie"),
        ("fn, _ = safe_import_from('nvidia.dali', 'fn')", "fn.readers.movie"),
        ("fn = LazyLoader('fn', globals(), 'nvidia.dali.fn')", "fn.readers.movie"),
    ],
)
def test_aliases_are_followed(check, prelude, path):
    found = check(f"{prelude or 'pass'}\n{path}(device='gpu').anything")
    assert problems(found) == [("unsupported", "fn.readers.movie", None, "a.py:2")]


def test_imports_by_strings(check):
    found = check("""
        import importlib, logging
        fn = None

        def load(framework):
            global fn
            fn = importlib.import_module("nvidia.dali.fn")
            for name in ("nvidia.dali.types", "nvidia.dali.nothing"):
                importlib.import_module(name)
            importlib.import_module(f"nvidia.dali.plugin.{framework}")

        def graph():
            logging.getLogger("nvidia.dali.mine").info("nvidia.dali")
            raise ImportError("nvidia.dali.absent", fn.nothing)
    """)
    assert problems(found) == [
        ("unsupported", "nothing", None, "a.py:8"),
        ("unchecked", "importlib.import_module", None, "a.py:9"),
        ("unsupported", "fn.nothing", None, "a.py:13"),
    ]
    assert ("supported", "types", None, "a.py:8") in found


def test_private_names_in_subclasses(check):
    found = check("""
        from nvidia.dali.plugin.base_iterator import _DaliBaseIterator
        from elsewhere import Mixin

        class Mine(_DaliBaseIterator):
            def __init__(self):
                self._own = 0

            def reset(self):
                self._own += self._size + self._later
                self._lacking = self._lacking + 1
                self._absent += 1
                super()._nothing()
                for i, pipe in enumerate(self._pipes):
                    pipe._unknown(), pipe.run()

            def later(self):
                self._later = 1
                self._size -= 1

        class Mixed(Mine, Mixin):
            def step(self):
                return self._own, self._size, self._whose, self.public
    """)
    base = "plugin.base_iterator._DaliBaseIterator"
    assert problems(found) == [
        ("unsupported", f"{base}._lacking", None, "a.py:10"),
        ("unsupported", f"{base}._absent", None, "a.py:11"),
        ("unsupported", f"{base}._nothing", None, "a.py:12"),
        ("unsupported", "Pipeline._unknown", None, "a.py:14"),
        ("unchecked", f"{base}._whose", None, "a.py:22"),
    ]
    assert ("supported", f"{base}._size", None, "a.py:9") in found


def test_private_names_of_what_is_passed_on(check):
    found = check(
        """
        from nvidia.dali import Pipeline
        from loops import Loop, train

        class Mine(Pipeline): ...

        train(1, data=Loop(Mine()))
        train(2, Pipeline())
        """,
        loops="""
        class Loop:
            def __next__(self):
                for pipe in self.pipes:
                    pipe._unknown(), pipe.run()

            def __init__(self, pipes):
                if not isinstance(pipes, list):
                    pipes = [pipes]
                self.pipes = list(pipes)

        def train(count, data):
            data.sampler  # of another kind of loader, which other calls may pass
            getattr(data, "_nothing")
            train(count - 1, data)
        """,
    )
    assert problems(found) == [
        ("unsupported", "Pipeline._unknown", None, "loops.py:4"),
        ("unsupported", "Pipeline._nothing", None, "loops.py:13"),
    ]


def test_operators_arguments_and_devices(check):
    found = check("""
        try:
            from nvidia.dali import fn, types
        except ImportError:
            fn = None

        def graph(x, cpu, options, where):
            device = "cpu" if cpu else "mixed"
            fn.decoders.image(x, device=device, output_type=types.RGB)
            fn.resize(x,
                      device=device,
                      resize_q=3)
            fn.flip(x, **options, **{"vertical": 1}, **dict(sideways=1))
            fn.readers.file(device=where)
            fn.external_source(batch=False, bach=1)
            getattr(fn, where)(x)

        def other(fn):
            return fn.anything
    """)
    assert problems(found) == [
        ("unsupported", "fn.resize", 'device="mixed"', "a.py:10"),
        ("unsupported", "fn.resize", "resize_q", "a.py:11"),
        ("unchecked", "fn.flip", "**", "a.py:12"),
        ("unsupported", "fn.flip", "sideways", "a.py:12"),
        ("unchecked", "fn.readers.file", "device", "a.py:13"),
        ("unsupported", "fn.external_source", "bach", "a.py:14"),
        ("unchecked", "getattr(fn)", None, "a.py:15"),
    ]
    assert {
        ("supported", "fn.decoders.image", 'device="mixed"', "a.py:8"),
        ("supported", "types.RGB", None, "a.py:8"),
        ("supported", "fn.flip", "vertical", "a.py:12"),
    } <= set(found)


def test_pipelines_across_files(check):
    found = check(
        """
        from data.pipes import Old, make, new
        pipes = [Old(i) for i in range(2)]
        pipes[0].executor_stats()
        pipes[0].flip, pipes[0].batch_size.bit_length()
        make().save_graph("graph")
        pipe = new(folder="x", batch_size=2, debug=True, colour=3)
        pipe.mine = 1
        pipe.run(), pipe.mine, pipe.rnu()
        """,
        **{
            "data/names.py": "from nvidia.dali import ops, Pipeline as Base, pipeline_def",
            "data/pipes.py": """
                from .names import *

                class Old(Base):
                    def __init__(self, i):
                        super().__init__(1, seed=i, speed=2)
                        self.flip = ops.Flip(vertical=1)

                    def define_graph(self):
                        return self.flip(self.input, upward=1)

                    def later(self):
                        self.input = None

                @pipeline_def(enable_conditionals=True, debug=False)
                def new(folder): ...

                def make():
                    return new("x")
            """,
        },
    )
    assert [finding[1:] for finding in problems(found)] == [
        ("Pipeline.executor_stats", None, "a.py:3"),
        ("Pipeline.save_graph", None, "a.py:5"),
        ("pipeline_def", "colour", "a.py:6"),
        ("Pipeline.rnu", None, "a.py:8"),
        ("Pipeline", "speed", "data/pipes.py:5"),
        ("ops.Flip", "upward", "data/pipes.py:9"),
    ]
    assert ("supported", "Pipeline.run", None, "a.py:8") in found


def test_framework_plugins(check, monkeypatch):
    for name in [name for name in sys.modules if name.startswith("headrace.plugin.jax")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.delattr("headrace.plugin.jax", raising=False)
    monkeypatch.setitem(sys.modules, "jax", None)
    found = check("""
        import nvidia.dali.internal as internal
        from nvidia.dali.plugin.jax import DALIGenericIterator
        from nvidia.dali.plugin.base_iterator import LastBatchPolicy, _DaliBaseIterator
        internal.get_submodule(), LastBatchPolicy.DROP, LastBatchPolicy.KEEP
        _DaliBaseIterator([], reader_name="r")._size
    """)
    assert problems(found) == [
        ("unsupported", "internal", None, "a.py:1"),
        ("unchecked", "plugin.jax", None, "a.py:2"),
        ("unsupported", "plugin.base_iterator.LastBatchPolicy.KEEP", None, "a.py:4"),
    ]


def test_what_needs_an_absent_package_is_not_checked(check, monkeypatch):
    monkeypatch.delitem(sys.modules, "headrace.experimental.dynamic.pytorch.nodes", raising=False)
    monkeypatch.delitem(vars(ndd.pytorch), "nodes", raising=False)
    monkeypatch.setitem(sys.modules, "torchdata.nodes", None)
    found = check("import nvidia.dali.experimental.dynamic as ndd\nndd.pytorch.nodes.Reader")
    assert problems(found) == [("unchecked", "experimental.dynamic.pytorch.nodes", None, "a.py:2")]


def test_an_unknown_operator_may_be_a_plugins(check):
    script = "import nvidia.dali as dali\ndali.fn.custom()\n"
    assert problems(check(script)) == [("unsupported", "fn.custom", None, "a.py:2")]
    script += "dali.plugin_manager.load_library('custom.so')"
    assert problems(check(script)) == [("unchecked", "fn.custom", None, "a.py:2")]


def test_notebooks_and_the_report(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cells = [
        ("markdown", "Not Python!"),
        ("code", ["!pip install x \\\n", "  y z\n", "from nvidia.dali import fn"]),
        ("code", "%%bash\nls -l $HOME"),
        ("code", "%%time\nfiles = !ls\nfn.flip?\n%time fn.flip(x, vertical=1)\nfn.zzz"),
        ("code", "print 'old'"),
    ]
    notebook = {"cells": [{"cell_type": kind, "source": source} for kind, source in cells]}
    Path("n.ipynb").write_text(json.dumps(notebook))
    for name in ("N.IPYNB", "download"):
        Path(name).write_text(json.dumps(notebook))
        assert main(["check", name]) == 1
    capsys.readouterr()
    assert main(["check", "n.ipynb"]) == main(["check", "n.ipynb", "--quiet"]) == 1
    only_problems = capsys.readouterr().out.splitlines()
    assert main(["check", "n.ipynb", "--all"]) == 1
    lines = capsys.readouterr().out.splitlines()
    assert only_problems == lines[5:] * 2
    assert lines[:6] == [
        "Supported",
        "  fn       n.ipynb:cell 2:3",
        "  fn.flip  n.ipynb:cell 4:4",
        "      vertical",
        "",
        "Not checked",
    ]
    assert lines[6].startswith("  n.ipynb:cell 5:1: cannot be parsed: ")
    assert lines[8:] == [
        "Not supported",
        "  n.ipynb:cell 4:5: fn.zzz: Headrace has no such name",
        "",
        "1 file: 2 supported, 1 not supported, 1 not checked.",
    ]


def test_exit_status_and_nothing_is_run(tmp_path, capsys):
    def status(*arguments):
        return main(["check", *map(str, arguments)])

    assert status(tmp_path / "absent") == status(tmp_path) == 2
    assert "absent: No such file" in capsys.readouterr().err
    (tmp_path / "a.py").write_text(f"import nvidia.dali\nopen({str(tmp_path / 'ran')!r}, 'w')")
    (tmp_path / ".venv").mkdir()
    (tmp_path / ".venv/skipped.py").write_text("import nvidia.dali.internal")
    assert status(tmp_path, "--strict") == 0
    assert not (tmp_path / "ran").exists()

    broken = {"\x1b[2J.py": b"\xff\x00(", "list.ipynb": b"[1]", "deep.py": b"1" + b"+1" * 50_000}
    for name, content in broken.items():
        (tmp_path / name).write_bytes(content)
        assert status(tmp_path / name) == 2
    assert (status(tmp_path), status(tmp_path, "--strict")) == (0, 1)
    assert "\x1b" not in capsys.readouterr().out


def test_the_projects_own_scripts_pass(capsys):
    assert (
        main(
            ["check", "-q", str(ROOT / "benchmarks/operator_cases"), str(ROOT / "examples/demo.py")]
        )
        == 0
    ), capsys.readouterr().out


def test_private_attributes_that_a_subclass_makes_when_it_first_needs_them(check):
    found = check("""
        from nvidia.dali import Pipeline
        class Lazy(Pipeline):
            def asks(self):
                if not hasattr(self, "_table") or self._table is None:
                    self._table = {}
            def sets(self):
                setattr(self, "_count", 1)
                return self._count, self._pipe
            def tries(self):
                try:
                    return self._cache
                except (KeyError, AttributeError):
                    self._cache = 1
    """)
    assert problems(found) == [("unsupported", "Pipeline._pipe", None, "a.py:8")]
