"""Where stored pickles, such as a training run's settings, look for the enums."""

from ._base.enums import DALIDataType, DALIImageType, DALIInterpType, PipelineAPIType

__all__ = ["DALIDataType", "DALIImageType", "DALIInterpType", "PipelineAPIType"]
