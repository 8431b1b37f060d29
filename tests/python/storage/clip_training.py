"""For torchrun: trains a toy CLIP on a mixture from S3, and notes each sample in its checkpoint.

It says when it has saved after a step, and waits there for as long as a file "hold-STEP" exists.
"""

import time
from pathlib import Path

import torch
import torch.distributed as dist

import headrace
from headrace import fn, pipeline_def, types

CHECKPOINT = Path("checkpoint.pt")


@pipeline_def(batch_size=5, num_threads=1)
def pairs():
    jpg, txt, notes = fn.readers.webdataset(paths="s3://data/web/*.tar", ext=["jpg", "txt", "json"])
    web = jpg, fn.decoders.text(txt), fn.decoders.json(notes, field="id", dtype=types.INT64)
    curated = fn.readers.parquet(paths="s3://data/curated/*", columns=["image", "caption", "id"])
    encoded, caption, number = fn.mixture(web, curated, weights=[70, 30])
    image = fn.resize(fn.decoders.image_random_crop(encoded), size=[8, 8])
    return {"image": fn.crop_mirror_normalize(image, std=255.0), "caption": caption, "id": number}


class Clip(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.image, self.text = torch.nn.Linear(3 * 8 * 8, 4), torch.nn.Embedding(256, 4)

    def forward(self, images, captions):
        texts = [self.text(torch.tensor(list(caption.encode()))).mean(0) for caption in captions]
        likeness = self.image(images.flatten(1)) @ torch.stack(texts).T
        return torch.nn.functional.cross_entropy(likeness, torch.arange(len(captions)))


def main():
    dist.init_process_group("gloo")
    loader = headrace.Loader(pairs(), shuffle=True, shuffle_window=20)
    model, seen = torch.nn.parallel.DistributedDataParallel(Clip()), []
    if CHECKPOINT.exists():
        saved = torch.load(CHECKPOINT)
        loader.load_state_dict(saved["loader"])
        seen = saved["seen"]

    for step, batch in enumerate(loader, start=1):
        model(batch["image"], batch["caption"]).backward()
        everyone = [None] * dist.get_world_size()
        dist.all_gather_object(
            everyone, list(zip(batch["id"].tolist(), batch["caption"], strict=True))
        )
        seen += [pair for pairs in everyone for pair in pairs]
        if loader.rank == 0:
            torch.save({"loader": loader.state_dict(), "seen": seen}, CHECKPOINT)
            print(step, flush=True)
        while Path(f"hold-{step}").exists():
            time.sleep(0.02)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
