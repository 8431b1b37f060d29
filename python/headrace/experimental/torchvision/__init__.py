"""torchvision's transforms with a `device`, under DALI's names. `Compose` runs them as one graph.

They give torchvision's values, and need it to be installed. `v2.functional` has the functions.
"""

from . import v2 as v2
from ._arguments import InterpolationMode
from .v2.centercrop import CenterCrop
from .v2.color import ColorJitter, Grayscale, RandomGrayscale
from .v2.compose import Compose
from .v2.flips import RandomHorizontalFlip, RandomVerticalFlip
from .v2.gaussian_blur import GaussianBlur
from .v2.normalize import Normalize
from .v2.pad import Pad
from .v2.rand_apply import RandomApply
from .v2.randomcrop import RandomCrop, RandomResizedCrop
from .v2.resize import Resize
from .v2.totensor import PILToTensor, ToPILImage, ToPureTensor

__all__ = [
    "CenterCrop",
    "ColorJitter",
    "Compose",
    "GaussianBlur",
    "Grayscale",
    "InterpolationMode",
    "Normalize",
    "PILToTensor",
    "Pad",
    "RandomApply",
    "RandomCrop",
    "RandomGrayscale",
    "RandomHorizontalFlip",
    "RandomResizedCrop",
    "RandomVerticalFlip",
    "Resize",
    "ToPILImage",
    "ToPureTensor",
]
