"""Runs the example pipelines at tiny sizes, on DALI or under `headrace run`, and saves the results.

python example_outputs.py DEVICE FOLDER
"""

import importlib
import pickle
import sys
import traceback
from pathlib import Path

import numpy as np
from PIL import Image

BATCH = 4


def outputs_of(name, root, device, **sizes):
    """An array for each output, with three batches in a row."""
    pipe = getattr(importlib.import_module(name), f"{name}_pipeline")(
        root,
        device,
        **sizes,
        batch_size=BATCH,
        num_threads=2,
        device_id=0 if device == "gpu" else None,
        seed=3,
        prefetch_queue_depth=1,
    )
    count = 1 if name == "speech" else 3  # its batches differ in length
    batches = [[np.array(out.as_cpu().as_array()) for out in pipe.run()] for _ in range(count)]
    return [np.concatenate(parts) for parts in zip(*batches, strict=True)]


def main(device, folder):
    sys.path.insert(0, str(Path(__file__).parents[3] / "examples" / "pipelines"))
    from stand_in_data import StandIns

    # Against black, a test can tell where the objects went.
    (folder / "black").mkdir()
    Image.new("RGB", (40, 30)).save(folder / "black" / "black.png")
    on_black = StandIns(folder / "black", scale=0.2, count=8)
    examples = {
        "detection": (on_black.detection, {"size": 64}),
        "segmentation": (on_black.segmentation, {"size": 64}),
        "volumes": (StandIns(scale=0.15, count=24).volumes, {"size": 16}),
        "simclr": (StandIns(scale=0.1, count=8).classification, {"size": 32}),
        "speech": (StandIns(scale=0.05, count=4).speech, {"bands": 40}),
    }
    results = {}
    for name, (make_data, sizes) in examples.items():
        make_data(folder / name)
        try:
            results[name] = outputs_of(name, folder / name, device, **sizes)
        except Exception:
            results[name] = traceback.format_exc()
    (folder / "results.pickle").write_bytes(pickle.dumps(results))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
