"""Keeps a forked process from inheriting a held lock, and from collecting its parent's garbage."""

import functools
import gc
import os
import threading


def fork_safe_lock() -> threading.RLock:
    """A fork waits for it. So it is only for a module's own short steps, which take no other."""
    lock = threading.RLock()
    os.register_at_fork(
        before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
    )
    return lock


@functools.cache
def freeze_in_children() -> None:
    """From now on, a child leaves its parent's objects alone. Freeing a GPU tensor would abort it.

    The collector is off during a fork, as other modules' hooks run before ours in the child.
    """
    forking, was_on = threading.RLock(), False

    def pause() -> None:
        nonlocal was_on
        forking.acquire()  # or another thread's fork would take the pause for the user's choice
        was_on = gc.isenabled()
        gc.disable()

    def resume() -> None:
        if was_on:
            gc.enable()
        forking.release()

    os.register_at_fork(before=pause, after_in_parent=resume, after_in_child=gc.freeze)
    os.register_at_fork(after_in_child=resume)
