import torch
from common import EPOCHS, describe, make_loader, report
from transformers import Trainer, TrainingArguments


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer, self.seen = torch.nn.Linear(1, 1), []

    def forward(self, pixel_values, labels):
        self.seen.append(describe(pixel_values, labels))
        return {"loss": self.layer(pixel_values).sum()}


class LoaderTrainer(Trainer):
    def get_train_dataloader(self):
        return make_loader()

    def get_resumed_dataloader(self, loader, num_batches):
        loader.set_epoch(int(self.state.epoch), step=num_batches)
        return loader

    def get_batch_samples(self, steps, count, device):
        named = ({"pixel_values": images, "labels": labels} for images, labels in steps)
        return super().get_batch_samples(named, count, device)


def train(checkpoint=None):
    arguments = TrainingArguments(
        "saved",
        num_train_epochs=EPOCHS,
        use_cpu=True,
        ddp_backend="gloo",
        report_to=[],
        save_strategy="no" if checkpoint else "steps",
        save_steps=1,
        disable_tqdm=True,
    )
    model = Model()
    LoaderTrainer(model, arguments).train(resume_from_checkpoint=checkpoint)
    torch.distributed.barrier()
    return arguments.process_index, model.seen


report(*train(), [(step, train(f"saved/checkpoint-{step}")[1]) for step in range(1, 9)])
