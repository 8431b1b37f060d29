"""How often a pretrained model picks the same class through Headrace as through torchvision.

    python benchmarks/top1_agreement.py PHOTOS

Needs timm, which downloads the model from huggingface.co.
"""

import argparse
from pathlib import Path
from typing import Any

import timm
import torch
from PIL import Image
from torchvision import transforms

from headrace import Loader, fn, pipeline_def

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]


@pipeline_def(batch_size=25, num_threads=2)
def validation(files: list[Path]) -> Any:
    images = fn.resize(fn.decoders.image(fn.readers.file(files=files)[0]), resize_shorter=256)
    return fn.crop_mirror_normalize(
        images, crop=(224, 224), mean=[255 * x for x in MEAN], std=[255 * x for x in STD]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    files = sorted(parser.parse_args().photos.glob("*.JPEG"))

    steps = [transforms.Resize(256), transforms.CenterCrop(224), transforms.ToTensor()]
    transform = transforms.Compose([*steps, transforms.Normalize(MEAN, STD)])
    reference = torch.stack([transform(Image.open(path).convert("RGB")) for path in files])

    model = timm.create_model("hf-hub:timm/resnet18.a1_in1k", pretrained=True).eval()
    with torch.inference_mode():
        theirs = torch.cat([model(batch).argmax(1) for batch in reference.split(25)])
        ours = torch.cat([model(batch).argmax(1) for batch in Loader(validation(files))])
    same = int((ours == theirs).sum())
    print(f"the same top-1 class for {same} of {len(files)} photos: {same / len(files):.1%}")


if __name__ == "__main__":
    main()
