"""The ImageNet pipeline's rate from shards, Parquet and single files, local and from nginx.

python benchmarks/storage_rates.py PHOTOS [--dali PYTHON] [--peers] [--device gpu --delay 0]

The delay needs nginx's echo module. Each data set is many names for one file of 1,000 photos, so
that it fits the page cache and is yet far larger than what a reader keeps. Headrace is timed over a
whole epoch, with its start.
"""

import argparse
import contextlib
import io
import itertools
import os
import socket
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

PER_FILE = 1000
MEAN, STD = [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]
NGINX = """
{module} daemon off; user root; worker_processes {workers}; pid {home}/pid; error_log {home}/errors;
events {{ worker_connections 2048; }}
http {{
  access_log off; sendfile on; keepalive_requests 1000000;
  client_body_temp_path {home}; proxy_temp_path {home}; fastcgi_temp_path {home};
  uwsgi_temp_path {home}; scgi_temp_path {home};
  server {{ listen 127.0.0.1:{port}; root {home}; location / {{ {delay} }} location @file {{ }} }}
}}
"""


def write_data(folder: Path, photos: list[bytes], copies: int) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    samples = list(itertools.islice(itertools.cycle(photos), PER_FILE))
    folder.mkdir()
    with tarfile.open(folder / "0.tar", "w", format=tarfile.USTAR_FORMAT) as tar:
        for i, photo in enumerate(samples):
            (folder / f"{i}.jpg").write_bytes(photo)
            for name, content in ((f"{i}.jpg", photo), (f"{i}.cls", b"%d" % i)):
                member = tarfile.TarInfo(name)
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
    # As Hugging Face's `datasets` writes images.
    rows = [{"image": {"bytes": photo, "path": ""}, "label": i} for i, photo in enumerate(samples)]
    pq.write_table(pa.Table.from_pylist(rows), folder / "0.parquet", row_group_size=100)
    for i, ending in itertools.product(range(1, copies), ("tar", "parquet")):
        os.link(folder / f"0.{ending}", folder / f"{i}.{ending}")
    headrace = [sys.executable, "-m", "headrace"]
    subprocess.run([*headrace, "wds2idx", "0.tar"], cwd=folder, check=True)
    index = ["index", f"{{0..{copies - 1}}}.tar", "-o", "all.manifest"]
    subprocess.run([*headrace, *index], cwd=folder, check=True, stdout=subprocess.DEVNULL)


@contextlib.contextmanager
def nginx(home: Path, delay: float, workers: int) -> Iterator[str]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    module = "load_module /usr/lib/nginx/modules/ngx_http_echo_module.so;" if delay else ""
    pause = f"echo_sleep {delay}; echo_exec @file;" if delay else ""
    settings = NGINX.format(module=module, workers=workers, home=home, port=port, delay=pause)
    (home / "nginx.conf").write_text(settings)
    with subprocess.Popen(["nginx", "-e", home / "errors", "-c", home / "nginx.conf"]) as server:
        time.sleep(0.5)
        try:
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def augmented(fn: Any, types: Any, encoded: Any, on_gpu: bool) -> Any:
    images = fn.decoders.image_random_crop(encoded, device="mixed" if on_gpu else "cpu")
    images = fn.resize(images, size=[224, 224], interp_type=types.INTERP_TRIANGULAR)
    dtype = types.FLOAT16 if on_gpu else types.FLOAT
    mirror = fn.random.coin_flip()
    return fn.crop_mirror_normalize(images, mirror=mirror, mean=MEAN, std=STD, dtype=dtype)


def rate_of(steps: Iterable[Any], batch_size: int, seconds: float = 10) -> float:
    """For the peers, once they have started."""
    steps = iter(steps)
    next(steps), next(steps)
    start, count = time.perf_counter(), 0
    while time.perf_counter() - start < seconds and next(steps, None) is not None:
        count += batch_size
    return count / (time.perf_counter() - start)


def our_rate(args: argparse.Namespace, kind: str, root: str) -> float:
    import headrace
    from headrace import fn, types

    @headrace.pipeline_def(batch_size=args.batch, num_threads=args.threads, prefetch_queue_depth=3)
    def imagenet() -> Any:
        if kind == "shards":
            encoded, label = fn.readers.webdataset(paths=f"{root}/all.manifest", ext=["jpg", "cls"])
        elif kind == "scanned":
            paths = f"{root}/{{0..{args.files - 1}}}.tar"
            encoded, label = fn.readers.webdataset(paths=paths, ext=["jpg", "cls"])
        elif kind == "parquet":
            paths = f"{root}/{{0..{args.files - 1}}}.parquet"
            encoded, label = fn.readers.parquet(paths=paths, columns=["image", "label"])
        else:
            names = [f"{i}.jpg" for i in range(PER_FILE)] * args.files
            encoded, label = fn.readers.file(file_root=root, files=names)
        return augmented(fn, types, encoded, args.device == "gpu"), label

    loader = headrace.Loader(imagenet(), shuffle=True, framework=None)
    start = time.perf_counter()
    count = sum(len(labels) for _, labels in loader)
    return count / (time.perf_counter() - start)


def dali_rate(args: argparse.Namespace, root: str) -> float:
    server, _, bucket = root.rpartition("/")
    keys = {"AWS_ACCESS_KEY_ID": "made-up", "AWS_SECRET_ACCESS_KEY": "made-up"}
    os.environ.update(keys, AWS_ENDPOINT_URL=server, AWS_EC2_METADATA_DISABLED="true")
    from nvidia.dali import fn, pipeline_def, types

    @pipeline_def(batch_size=args.batch, num_threads=args.threads, device_id=None)
    def imagenet() -> Any:
        paths = [f"s3://{bucket}/{i}.tar" for i in range(args.files)]
        indexes = [f"{args.home}/data/0.idx"] * args.files
        encoded, label = fn.readers.webdataset(paths=paths, index_paths=indexes, ext=["jpg", "cls"])
        return augmented(fn, types, encoded, False), label

    return rate_of(iter(imagenet().run, None), args.batch)


def torch_rate(args: argparse.Namespace, kind: str, root: str) -> float:
    import torch
    from torchvision import transforms

    steps = [transforms.RandomResizedCrop(224), transforms.RandomHorizontalFlip()]
    steps += [transforms.ToTensor(), transforms.Normalize([0.5] * 3, [0.25] * 3)]
    transform = transforms.Compose([lambda image: image.convert("RGB"), *steps])
    if kind == "webdataset":
        import webdataset

        data = webdataset.WebDataset(f"{root}/{{0..{args.files - 1}}}.tar", shardshuffle=100)
        data = data.shuffle(1000).decode("pil").to_tuple("jpg", "cls").map_tuple(transform)
    else:
        import datasets

        files = [f"{root}/{i}.parquet" for i in range(args.files)]
        data = datasets.IterableDataset.from_parquet(files).cast_column("image", datasets.Image())
        data = data.shuffle().map(lambda row: {"image": transform(row["image"])})
    loader = torch.utils.data.DataLoader(data, args.batch, num_workers=args.threads)
    return rate_of(loader, args.batch)


def compare(args: argparse.Namespace, home: Path, url: str) -> None:
    local, remote = f"{home}/data", f"{url}/data"
    cases = list(itertools.product(args.kinds, [local, remote]))
    cases += [("dali", remote)] * bool(args.dali)
    cases += [("webdataset", remote), ("datasets", local)] * args.peers
    rates: dict[tuple[str, str], list[float]] = {case: [] for case in cases}
    environment = {**os.environ, "XDG_CACHE_HOME": str(home), "HF_HUB_OFFLINE": "1"}
    for _, (kind, root) in itertools.product(range(args.rounds), cases):
        python = args.dali if kind == "dali" else sys.executable
        command = [python, *sys.argv, "--home", home, "--case", kind, root]
        rates[kind, root].append(float(subprocess.check_output(command, env=environment)))
    for (kind, root), found in rates.items():
        place = "local" if root == local else "nginx"
        extremes = f"{min(found):,.0f} to {max(found):,.0f}"
        print(f"{kind:10} {place} {statistics.median(found):8,.0f} images/s ({extremes})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--batch", type=int, default=64)
    parser.add_argument("--files", type=int, default=30, help=f"of {PER_FILE} photos each")
    parser.add_argument("--delay", type=float, default=0.03, help="seconds for each request")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--kinds", nargs="+", default=["shards", "scanned", "parquet", "files"])
    parser.add_argument("--dali", metavar="PYTHON", help="one that has DALI")
    parser.add_argument("--peers", action="store_true", help="also webdataset and datasets")
    parser.add_argument("--home", help=argparse.SUPPRESS)
    parser.add_argument("--case", nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()

    if args.case:
        kind, root = args.case
        if kind == "dali":
            print(dali_rate(args, root))
        else:
            print((our_rate if kind in args.kinds else torch_rate)(args, kind, root))
        return
    with tempfile.TemporaryDirectory() as name:
        photos = [path.read_bytes() for path in sorted(args.photos.glob("*.JPEG"))]
        write_data(Path(name, "data"), photos, args.files)
        with nginx(Path(name), args.delay, max(1, args.threads // 2)) as url:
            compare(args, Path(name), url)


if __name__ == "__main__":
    main()
