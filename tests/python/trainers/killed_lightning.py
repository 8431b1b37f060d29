"""Resumes from the newest checkpoint. All ranks are killed in the step that the argument names."""

import json
import os
import signal
import sys
from pathlib import Path

from common import describe
from lightning.pytorch.callbacks import ModelCheckpoint
from with_lightning import Model, fit


class Doomed(Model):
    # As the manual advises.
    def on_train_batch_start(self, batch, batch_idx):
        epochs = self.trainer.fit_loop.epoch_progress
        for counts in (epochs.total, epochs.current):
            counts.ready = counts.started = counts.processed + 1

    def training_step(self, batch):
        with open(f"rank{self.global_rank}.log", "a") as log:
            print(json.dumps([self.global_step, describe(*batch)]), file=log)
        if self.global_step == int(sys.argv[1]):
            self.trainer.strategy.barrier()
            os.killpg(0, signal.SIGKILL)
        return super().training_step(batch)


saving = ModelCheckpoint("steps", "{step}", every_n_train_steps=1, save_top_k=-1)
fit(max(Path().glob("steps/*.ckpt"), default=None), [saving], Doomed)
