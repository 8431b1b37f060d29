import lightning
import torch
from common import EPOCHS, describe, make_loader, report
from lightning.pytorch.callbacks import ModelCheckpoint


class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer, self.seen = torch.nn.Linear(1, 1), []

    def training_step(self, batch):
        self.seen.append(describe(*batch))
        return self.layer(batch[0]).sum()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


def fit(checkpoint=None, callbacks=(), model_class=Model, make=make_loader):
    loader, model = make(), model_class()  # before there are any ranks
    trainer = lightning.Trainer(
        accelerator="cpu",
        devices=2,
        strategy="ddp",
        max_epochs=EPOCHS,
        logger=False,
        callbacks=list(callbacks),
        enable_checkpointing=bool(callbacks),
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    trainer.fit(model, loader, ckpt_path=checkpoint)
    return trainer.global_rank, model.seen


if __name__ == "__main__":
    rank, unbroken = fit(
        callbacks=[
            ModelCheckpoint("steps", "{step}", every_n_train_steps=1, save_top_k=-1),
            ModelCheckpoint("epochs", "{step}", every_n_epochs=1, save_top_k=-1),
        ]
    )
    saved = [*(("steps", step) for step in range(1, 9)), ("epochs", 3), ("epochs", 6)]
    report(rank, unbroken, [(step, fit(f"{kind}/step={step}.ckpt")[1]) for kind, step in saved])
