"""A LeRobot data set: rows of Parquet, and for each row a frame from each camera's AV1 video.

python examples/robot_episodes.py ROOT [--device gpu]

ROOT is laid out as version 2 of the format has it, with one video for each camera and episode.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

import headrace
from headrace import fn, pipeline_def


def read_rows(root: Path) -> tuple[pa.Table, list[str]]:
    """The table, with a column of paths for each camera, and those columns' names."""
    info = json.loads((root / "meta/info.json").read_text())
    cameras = [name for name, feature in info["features"].items() if feature["dtype"] == "video"]
    table = pa.concat_tables(map(pq.read_table, sorted(root.glob("data/*/*.parquet"))))
    episodes = table["episode_index"].to_pylist()
    for camera in cameras:
        pattern, chunk = str(root / info["video_path"]), info["chunks_size"]
        paths = {
            i: pattern.format(episode_chunk=i // chunk, video_key=camera, episode_index=i)
            for i in set(episodes)
        }
        table = table.append_column(camera, pa.array(map(paths.get, episodes)))
    return table, cameras


@pipeline_def
def steps(root: Path, device: str) -> dict[str, Any]:
    table, cameras = read_rows(root)
    time, state, action, *paths = fn.readers.arrow(
        table=table, columns=["timestamp", "observation.state", "action", *cameras]
    )
    outputs = {"observation.state": state, "action": action}
    for camera, path in zip(cameras, paths, strict=True):
        backend = "mixed" if device == "gpu" else "cpu"
        frames = fn.io.video.read(path, timestamps=time, pad_mode="none", device=backend)
        frames = fn.random_resized_crop(frames, size=[224, 224], random_area=[0.8, 1.0])
        outputs[camera] = fn.crop_mirror_normalize(frames, std=255.0, output_layout="FCHW")[0]
    return outputs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path)
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    args = parser.parse_args()
    pipeline = steps(args.root, args.device, batch_size=8, num_threads=4)
    for batch in headrace.Loader(pipeline, shuffle=True):
        print({name: tuple(values.shape) for name, values in batch.items()})


if __name__ == "__main__":
    main()
