"""`headrace run` and `headrace.compat.install()`, in processes of their own."""

import os
import signal
import subprocess
import sys
import textwrap

import pytest

import headrace

PRINT_NAME = "import nvidia.dali; print(nvidia.dali.__name__)"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, whose `site` is on PYTHONPATH."""
    monkeypatch.chdir(tmp_path)
    inherited = os.environ.get("PYTHONPATH", "")
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path / 'site'}{os.pathsep}{inherited}")

    def write(name, text=""):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(textwrap.dedent(text))
        return tmp_path / name

    return write


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, timeout=60)


def run(*arguments):
    return python("-m", "headrace", "run", *arguments)


def words_of(process):
    assert process.returncode == 0 and not process.stderr, process.stderr
    return process.stdout.split()


def test_version():
    assert words_of(python("-m", "headrace", "--version")) == ["headrace", headrace.__version__]


def test_both_names_give_the_same_modules(folder):
    folder(
        "script.py",
        """
        import importlib.util, sys
        assert "headrace" not in sys.modules and importlib.util.find_spec("nvidia.dali")
        import nvidia.dali.ops as ops
        import nvidia.dali.fn.readers
        from nvidia.dali.pipeline.experimental import pipeline_def
        from nvidia.dali.backend import TensorListCPU
        from nvidia import dali
        import headrace
        assert dali is headrace and ops is headrace.ops and pipeline_def is headrace.pipeline_def
        assert nvidia.dali.fn.readers is sys.modules["headrace.fn.readers"]
        assert ops.__spec__.name == "headrace.ops" and "numpy" not in sys.modules
        try:
            import nvidia.dali.nothing
        except ModuleNotFoundError:
            print(__name__, dali.__version__, headrace.version.HEADRACE, *sys.argv)
        """,
    )
    assert words_of(run("script.py", "--cpu", "-m", "--", "-h")) == [
        *("__main__", "1.53.0", headrace.__version__),
        *("script.py", "--cpu", "-m", "--", "-h"),
    ]


def test_modules_and_commands(folder):
    folder("tool.py", f"import sys; print(*sys.argv[1:]); {PRINT_NAME}")
    assert words_of(run("-m", "tool", "--help")) == ["--help", "headrace"]
    assert words_of(run("sh", "-c", '"$0" tool.py', sys.executable)) == ["headrace"]
    missing = run("no-such-command")
    assert missing.returncode == 127 and "no-such-command" in missing.stderr


def test_exit_codes_and_signals_pass_through():
    assert run("sh", "-c", "exit 7").returncode == 7
    assert run("sh", "-c", "kill -PIPE $$").returncode == -signal.SIGPIPE


def test_install_reaches_child_processes(folder):
    folder(
        "script.py",
        f"""
        import multiprocessing, subprocess, sys
        if __name__ == "__main__":
            import headrace.compat
            headrace.compat.install()
            headrace.compat.install()
            {PRINT_NAME}
            child = multiprocessing.get_context("spawn").Process(target=exec, args=[{PRINT_NAME!r}])
            child.start()
            child.join()
            subprocess.run([sys.executable, "-c", {PRINT_NAME!r}])
        """,
    )
    assert words_of(python("script.py")) == ["headrace"] * 3


def test_the_users_sitecustomize_still_runs(folder):
    folder("site/sitecustomize.py", "mark = 'mine'")
    folder("script.py", f"import sitecustomize; print(sitecustomize.mark); {PRINT_NAME}")
    assert words_of(run("script.py")) == ["mine", "headrace"]


@pytest.mark.parametrize("is_namespace", [True, False])
def test_beside_real_nvidia_packages(folder, is_namespace):
    folder("site/nvidia/dali/__init__.py")
    folder("site/nvidia/other/__init__.py")
    if not is_namespace:
        folder("site/nvidia/__init__.py")
    folder("script.py", f"import headrace, nvidia.other; {PRINT_NAME}")
    assert words_of(python("script.py")) == ["nvidia.dali"]
    assert words_of(run("script.py")) == ["headrace"]
    late = python("-c", "import nvidia.dali, headrace; headrace.compat.install()")
    assert "already imported" in late.stderr


def test_a_gpu_script_without_a_gpu(folder, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    folder(
        "script.py",
        """
        import numpy as np
        from nvidia.dali import fn, pipeline_def, types

        @pipeline_def(batch_size=1, num_threads=1, device_id=0)
        def graph():
            return fn.cast(types.Constant([3]).gpu(), dtype=types.FLOAT)

        (batch,) = graph().run()
        copy = np.zeros(1, np.float32)
        batch.as_tensor().copy_to_external(copy.ctypes.data, cuda_stream=0, non_blocking=True)
        print(batch.as_cpu().at(0), np.array(batch.at(0).as_cpu()), copy)
        """,
    )
    assert words_of(run("--cpu", "script.py")) == ["[3.]"] * 3
    assert "headrace run --cpu" in run("script.py").stderr
