"""headrace.DataLoader under the framework that the argument names."""

import sys

import torch
from common import EPOCHS, describe, report
from torchvision import transforms

import headrace


def make_loader():
    torch.manual_seed(0)
    items = [(f"{i}.jpg", i) for i in range(20)]
    steps = [transforms.Resize((1, 1)), transforms.ColorJitter(0.5), transforms.ToTensor()]
    options = {
        "shuffle": True,
        "generator": torch.Generator().manual_seed(1),
        "collate_fn": collate,
    }
    return headrace.DataLoader(
        items,
        4 if sys.argv[1] == "lightning" else 2,
        transform=transforms.Compose(steps),
        **options,
    )


def collate(items):
    images, labels = torch.utils.data.default_collate(items)
    return images[:, 0, 0], labels


def with_lightning():
    from lightning.pytorch.callbacks import ModelCheckpoint
    from with_lightning import fit

    saving = ModelCheckpoint("steps", "{step}", every_n_train_steps=1, save_top_k=-1)
    rank, unbroken = fit(callbacks=[saving], make=make_loader)
    resumed = [(step, fit(f"steps/step={step}.ckpt", make=make_loader)[1]) for step in range(1, 9)]
    report(rank, unbroken, resumed)


def with_accelerate():
    from accelerate import Accelerator

    def train(done=0):
        accelerator = Accelerator(cpu=True)
        loader, seen = accelerator.prepare(make_loader()), []
        accelerator.register_for_checkpointing(loader)
        if done:
            accelerator.load_state(f"step{done}")
        for _ in range(done // 5, EPOCHS):
            for batch in loader:
                seen.append(describe(*batch))
                if not done:
                    accelerator.save_state(f"step{len(seen)}")
        accelerator.wait_for_everyone()
        return accelerator.process_index, seen

    report(*train(), [(step, train(step)[1]) for step in range(1, 9)])


{"lightning": with_lightning, "accelerate": with_accelerate}[sys.argv[1]]()
