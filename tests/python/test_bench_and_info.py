import json
import os

import pytest
from PIL import Image

from headrace import version
from headrace.cli import main
from headrace.cli._bench import images as images

QUICK = ["--seconds", "0.05", "--batch-size", "2", "--threads", "1", "--device", "cpu"]
NO_PEERS = ["--dali", "/no/python", "--torchvision", "/bin/false"]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "deep").mkdir()
    Image.new("RGB", (40, 30)).save(tmp_path / "deep/a.JPG")
    Image.new("L", (40, 30)).save(tmp_path / "b.png")
    (tmp_path / "._b.png").write_text("left by macOS")
    return tmp_path


def test_bench_measures_each_library_that_is_there(folder, capsys):
    pytest.importorskip("torchvision")
    dali = os.environ.get("HEADRACE_TEST_DALI_PYTHON")
    assert main(["bench", str(folder), "--json", *QUICK, *(["--dali", dali] if dali else [])]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["images"], report["batch_size"]) == (2, 2)
    for name in ("Headrace", "torchvision", *(["DALI"] if dali else [])):
        assert report["results"][name]["images_per_second"] > 0


def test_a_peer_that_fails_does_not_stop_the_rest(folder, capsys):
    assert main(["bench", str(folder), *QUICK, *NO_PEERS]) == 0
    ours, dali, torchvision = capsys.readouterr().out.splitlines()[-3:]
    assert ours.endswith("images/s")
    assert "cannot run /no/python" in dali and "status 1" in torchvision


def test_bench_names_a_bad_image_as_text(folder, capsys):
    (folder / "\x1b[31m.jpg").write_text("no image")
    assert main(["bench", str(folder), *QUICK, *NO_PEERS]) == 1
    assert "\\x1b[31m.jpg" in capsys.readouterr().out


@pytest.mark.parametrize(("name", "cause"), [("", "no images"), ("gone", "no such folder")])
def test_bench_without_images(tmp_path, capsys, name, cause):
    assert main(["bench", str(tmp_path / name)]) == 2
    assert cause in capsys.readouterr().err


def test_made_up_images_are_like_imagenets(tmp_path):
    for file in images.make(tmp_path, 2):
        assert Image.open(file).convert("RGB").size == (500, 375)
        assert 70_000 < file.stat().st_size < 160_000


def test_info(capsys):
    assert main(["info", "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert facts["version"] == version.HEADRACE
    assert facts["codecs"]["TIFF"].startswith("libtiff 4.")
    assert main(["info"]) == 0
    assert f"SIMD target {facts['simd']}" in capsys.readouterr().out


@pytest.mark.gpu
def test_info_names_the_gpu(capsys):
    main(["info", "--json"])
    card = json.loads(capsys.readouterr().out)["gpus"][0]
    assert card["name"] and card["sm"] >= 70 and not card["problem"] and card["bytes"] > 1e9
