"""The parts from which augmentations and policies of one's own are made."""

from ._augmentation import Augmentation, signed_bin
from ._select import select
from .decorator import augmentation
from .policy import Policy

_Augmentation = Augmentation  # DALI's name for it here

__all__ = ["Augmentation", "Policy", "augmentation", "select", "signed_bin"]
