"""A pipeline as the transform of a PyTorch data set.

In the data set, the proxy only notes its arguments. They travel with the collated batch to the
main process, where the server runs the pipeline and puts its outputs in their places.
"""

from ._loader import DataLoader
from ._server import DALIServer

__all__ = ["DALIServer", "DataLoader"]
