"""A data set whose pipeline has inputs."""

from ._dataset import DALIDatasetWithInputs
from ._inputs import Input

__all__ = ["DALIDatasetWithInputs", "Input"]
