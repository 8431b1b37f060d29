"""Measures one library, in a process of its own. It runs on Pythons that do not have Headrace.

Reads its task as JSON, and prints the result as the last line.
"""

import ctypes
import importlib
import json
import os
import sys
import time
from collections.abc import Callable
from typing import Any

MEAN, STD, SIDE = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225], 224

Task = dict[str, Any]
Step = Callable[[], object]  # waits for one batch


def start_pipeline(dali: Any, task: Task) -> Step:
    fn, types, on_gpu = dali.fn, dali.types, task["device"] == "gpu"

    def graph() -> Any:
        if task["kind"] == "clip":
            images, labels = fn.experimental.readers.video(
                filenames=task["files"],
                labels=[0] * len(task["files"]),
                device=task["device"],
                sequence_length=16,
                stride=4,
                step=1,
                random_shuffle=True,
                initial_fill=task["batch_size"],
            )
        else:
            files, labels = fn.readers.file(files=task["files"], random_shuffle=True)
            images = fn.decoders.image_random_crop(files, device="mixed" if on_gpu else "cpu")
        images = fn.resize(images, size=[SIDE, SIDE], interp_type=types.INTERP_TRIANGULAR)
        mean, std = ([255 * value for value in values] for values in (MEAN, STD))
        mirror, layout = fn.random.coin_flip(), "FCHW" if task["kind"] == "clip" else "CHW"
        options = {"mirror": mirror, "mean": mean, "std": std, "output_layout": layout}
        return fn.crop_mirror_normalize(images, **options), labels

    pipe = dali.pipeline_def(graph)(
        batch_size=task["batch_size"],
        num_threads=task["threads"],
        device_id=0 if on_gpu else None,
        prefetch_queue_depth=3,
    )
    pipe.build()
    step: Step = pipe.run
    return step


def start_data_loader(torchvision: Any, task: Task) -> Step:
    data, transforms = importlib.import_module("torch.utils.data"), torchvision.transforms
    augment = transforms.Compose(
        [
            transforms.RandomResizedCrop(SIDE),
            transforms.RandomHorizontalFlip(),
            transforms.ToTensor(),
            transforms.Normalize(MEAN, STD),
        ]
    )

    class Endless:
        def __len__(self) -> int:
            return 1 << 40

        def __getitem__(self, index: int) -> Any:
            file = task["files"][index % len(task["files"])]
            return augment(torchvision.datasets.folder.pil_loader(file)), 0

    on_gpu = task["device"] == "gpu"
    options = {"num_workers": task["threads"], "multiprocessing_context": "fork"}
    batches = iter(data.DataLoader(Endless(), task["batch_size"], pin_memory=on_gpu, **options))
    return lambda: next(batches)[0].to("cuda" if on_gpu else "cpu")


def wait_for_gpu() -> None:
    """Batches that are only queued on a stream must not count."""
    cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    cuda.cuCtxSetCurrent(context)
    cuda.cuCtxSynchronize()


def rate(step: Step, task: Task, seconds: float, at_once: int) -> float:
    start, batches = time.perf_counter(), 0
    while batches == 0 or batches % at_once or time.perf_counter() - start < seconds:
        step()
        batches += 1
    if task["device"] == "gpu":
        wait_for_gpu()
    return float(batches * task["batch_size"] / (time.perf_counter() - start))


def measure(task: Task) -> dict[str, Any]:
    try:
        library = importlib.import_module(task["module"])
    except ModuleNotFoundError:
        return {"note": "not installed"}
    if library.__name__ != task["module"]:
        return {"note": "hidden by `headrace run`"}
    is_loader = task["module"] == "torchvision"
    if is_loader and task["kind"] == "clip":
        return {"note": "does not decode video"}
    step = (start_data_loader if is_loader else start_pipeline)(library, task)

    # A DataLoader's workers each make whole batches, which therefore come in bursts.
    at_once = task["threads"] if is_loader else 1
    step()
    rate(step, task, task["seconds"] / 4, at_once)
    return {
        "version": library.__version__,
        f"{task['kind']}s_per_second": rate(step, task, task["seconds"], at_once),
    }


if __name__ == "__main__":
    sys.path.remove(os.path.dirname(os.path.abspath(__file__)))
    try:
        result = measure(json.load(sys.stdin))
    except Exception as error:
        result = {"error": str(error).partition("\nThe operator was added at:")[0].strip()}
    print(f"\n{json.dumps(result)}")
