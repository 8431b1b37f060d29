"""Where DALI first offered conditionals. Its `pipeline_def` is the ordinary one."""

from ._decorator import pipeline_def

__all__ = ["pipeline_def"]
