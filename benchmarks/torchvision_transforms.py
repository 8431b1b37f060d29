"""`experimental.torchvision` beside torchvision itself, on decoded images and one CPU thread.

python torchvision_transforms.py [cpu|gpu]
"""

import functools
import sys
import time
from collections.abc import Callable
from typing import Any

import PIL.Image
import torch
from torchvision.transforms import v2

import headrace.experimental.torchvision as ours

SECONDS, BATCH_SIZE = 1.0, 32
MEAN, STD = [124.0, 116.0, 104.0], [58.0, 57.0, 57.0]


def steps(library: Any, **device: str) -> list[Any]:
    return [
        library.RandomResizedCrop(224, **device),
        library.RandomHorizontalFlip(),
        library.PILToTensor(),
        v2.ToDtype(torch.float32),
        library.Normalize(MEAN, STD),
    ]


def seconds_per_call(call: Callable[[], Any], device: str) -> float:
    call()
    calls, start = 0, time.perf_counter()
    while time.perf_counter() - start < SECONDS:
        call()
        calls += 1
        if device == "gpu":
            torch.cuda.synchronize()
    return (time.perf_counter() - start) / calls


def main() -> None:
    device = sys.argv[1] if sys.argv[1:] else "cpu"
    torch.set_num_threads(1)
    original, ported = v2.Compose(steps(v2)), ours.Compose(steps(ours, device=device), None, 1)
    batch = torch.randint(256, (BATCH_SIZE, 3, 375, 500), dtype=torch.uint8)
    photo: PIL.Image.Image = v2.functional.to_pil_image(batch[0])
    batch = batch.to("cuda" if device == "gpu" else "cpu")

    def one_by_one(images: torch.Tensor) -> torch.Tensor:
        """Given the batch, torchvision would crop all images alike."""
        return torch.stack(list(map(original, images)))

    print(f"{'for each image':20}{'torchvision':>14}{'Headrace':>14}")
    for name, data, reference, count in [
        ("a Pillow image", photo, original, 1),
        ("a tensor", batch[0], original, 1),
        ("a batch", batch, one_by_one, BATCH_SIZE),
    ]:
        times = [seconds_per_call(functools.partial(f, data), device) for f in (reference, ported)]
        print(f"{name:20}" + "".join(f"{each / count * 1e6:11.0f} us" for each in times))


if __name__ == "__main__":
    main()
