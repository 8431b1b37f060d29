"""Says what runs natively, from a trial on one sample."""

import numpy as np

from .._profiling.watching import Watcher, watched_by
from .._transforms.forms import allocate_here
from .._transforms.program import Notes
from .._transforms.table import label_of
from .engine import ADVICE, Engine
from .generators import kept_generators
from .preparer import Job

_TRIALS = 8


def _trial(engine: Engine) -> Notes:
    preparer, keys = engine.preparer, np.zeros(1, np.uint64)
    if engine.options.batching is not None:  # taking an item might use it up
        return [note for program in preparer.programs for note in program.trial_notes()]
    notes = Notes()
    for index in range(min(_TRIALS, len(preparer.source.dataset))):
        prepared = preparer(Job([index], keys), allocate_here)
        notes = prepared.notes
        if not prepared.failures:
            break
    return notes


def explain(engine: Engine) -> str:
    preparer, device = engine.preparer, engine.options.device
    source, count = preparer.source, engine.options.workers["num_workers"]
    lines = [f"{type(source.dataset).__name__} is read {source.description}."]
    if not preparer.programs:
        lines.append(ADVICE)
    else:
        with kept_generators(), watched_by(Watcher()):
            notes = _trial(engine)
        last_in_python = max((i for i, note in enumerate(notes) if note[1]), default=-1)
        end = f"on {device}" if device is not None and device.type == "cuda" else "on the CPU"
        width = max((len(name) for name, _ in notes), default=0)
        for i, (name, obstacle) in enumerate(notes):
            place = end if i > last_in_python else "on the CPU, since Python follows"
            lines.append(
                f"  {name:{width}}  "
                + (f"in Python: {obstacle}" if obstacle else f"natively, {place}")
            )
    lines += [f"  {label_of(step)} runs on whole batches, in PyTorch" for step in preparer.mixing]
    if engine.has_workers:
        lines.append(f"Python runs in {count} worker process(es).")
    elif preparer.may_run_python():
        lines.append("Python runs in the training loop; set `num_workers` to move it out.")
    if preparer.programs:
        lines.append(f"Native work has {max(count, 1)} thread(s), as `num_workers` says.")
    return "\n".join(lines)
