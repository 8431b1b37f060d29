from accelerate import Accelerator
from common import EPOCHS, describe, make_loader, report


def train(checkpoint=None):
    loader, seen = make_loader(), []
    accelerator = Accelerator(cpu=True)
    loader = accelerator.prepare(loader)
    accelerator.register_for_checkpointing(loader)
    if checkpoint:
        accelerator.load_state(checkpoint)
    for epoch in range(loader.epoch, EPOCHS):
        loader.set_epoch(epoch)
        for batch in loader:
            seen.append(describe(*batch))
            if not checkpoint:
                accelerator.save_state(f"step{len(seen)}")
    accelerator.wait_for_everyone()
    return accelerator.process_index, seen


report(*train(), [(step, train(f"step{step}")[1]) for step in range(1, 9)])
