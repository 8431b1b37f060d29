"""Trains a ResNet on a folder of class folders, on any number of ranks, and resumes by itself.

    torchrun --nproc-per-node 2 examples/train_resnet.py FOLDER

Kill it at any point and start it again, with the same or another number of ranks: it goes on from
its last checkpoint, and the model still sees each sample of the epoch once.
"""

import argparse
import os
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
import torchvision

import headrace
from headrace import fn, pipeline_def, types

MEAN, STD = [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]


@pipeline_def
def training_data(folder: Path, side: int, on_gpu: bool) -> Any:
    jpegs, labels = fn.readers.file(file_root=folder)
    images = fn.decoders.image_random_crop(jpegs, device="mixed" if on_gpu else "cpu")
    images = fn.resize(images, size=[side, side])
    images = fn.crop_mirror_normalize(images, mirror=fn.random.coin_flip(), mean=MEAN, std=STD)
    labels = fn.cast(labels[0], dtype=types.INT64)
    return images, labels.gpu() if on_gpu else labels


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="resnet50", help="a name from torchvision.models")
    parser.add_argument("--epochs", type=int, default=90)
    parser.add_argument("--batch", type=int, default=256, help="for each rank")
    parser.add_argument("--side", type=int, default=224, help="of the square crops")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rate", type=float, default=0.1, help="the learning rate")
    parser.add_argument("--checkpoint", type=Path, default=Path("checkpoint.pt"))
    parser.add_argument("--save-every", type=int, default=500, help="steps between checkpoints")
    parser.add_argument("--cpu", action="store_true", help="even if there is a GPU")
    return parser.parse_args()


class Training:
    def __init__(self, args: argparse.Namespace, device: torch.device) -> None:
        self.args, self.device = args, device
        pipe = training_data(
            args.folder,
            args.side,
            on_gpu=device.type == "cuda",
            batch_size=args.batch,
            num_threads=args.threads,
            device_id=device.index,
            on_error="skip",
        )
        self.loader = headrace.Loader(pipe, shuffle=True)

        classes = sum(path.is_dir() for path in args.folder.iterdir())
        model = torchvision.models.get_model(args.model, num_classes=classes).to(device)
        self.model = torch.nn.parallel.DistributedDataParallel(model)
        self.optimizer = torch.optim.SGD(model.parameters(), args.rate, 0.9, weight_decay=1e-4)
        self.seen = torch.zeros(classes, dtype=torch.int64, device=device)  # by this rank

    def save(self) -> torch.Tensor:
        """Returns how many samples of each class all ranks together have trained on."""
        seen = self.seen.clone()
        dist.all_reduce(seen)
        if self.loader.rank == 0:
            state = {
                "model": self.model.state_dict(),
                "optimizer": self.optimizer.state_dict(),
                "loader": self.loader.state_dict(),
                "seen": seen,
            }
            partial = self.args.checkpoint.with_suffix(".partial")
            torch.save(state, partial)
            partial.replace(self.args.checkpoint)  # a kill leaves the old one or the new one
        return seen

    def resume(self) -> None:
        state = torch.load(self.args.checkpoint, map_location=self.device)
        self.model.load_state_dict(state["model"])
        self.optimizer.load_state_dict(state["optimizer"])
        self.loader.load_state_dict(state["loader"])
        if self.loader.rank == 0:
            self.seen = state["seen"]

    def run_epoch(self) -> None:
        epoch, loss = self.loader.epoch, torch.tensor(float("nan"))
        for step, (images, labels) in enumerate(self.loader, start=1):
            with torch.autocast("cuda", torch.bfloat16, enabled=self.device.type == "cuda"):
                loss = torch.nn.functional.cross_entropy(self.model(images), labels)
            self.optimizer.zero_grad()
            loss.backward()
            self.optimizer.step()
            self.seen.index_add_(0, labels, torch.ones_like(labels))
            if step % self.args.save_every == 0:
                self.save()
        total = int(self.save().sum())
        if self.loader.rank == 0:
            print(f"epoch {epoch}: loss {loss.item():.3f}, {total} samples so far", flush=True)


def main() -> None:
    args = parse_arguments()
    if "LOCAL_RANK" not in os.environ:
        raise SystemExit("start this with torchrun; see --help")
    device = torch.device("cpu")
    if torch.cuda.is_available() and not args.cpu:
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    dist.init_process_group("nccl" if device.type == "cuda" else "gloo")

    training = Training(args, device)
    if args.checkpoint.exists():
        training.resume()
    while training.loader.epoch < args.epochs:
        training.run_epoch()
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
