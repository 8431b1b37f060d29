"""Element types, colour spaces, filters, layouts, constants and what sources are told."""

from ._base.enums import DALIDataType as DALIDataType
from ._base.enums import DALIImageType as DALIImageType
from ._base.enums import DALIInterpType as DALIInterpType
from ._base.enums import PipelineAPIType as PipelineAPIType
from ._base.enums import to_dali_type as to_dali_type
from ._base.enums import to_numpy_type as to_numpy_type
from ._base.streams import CUDAStream as CUDAStream
from ._callbacks.callback import BatchInfo as BatchInfo
from ._callbacks.callback import SampleInfo as SampleInfo
from ._graph.constant_nodes import Constant as Constant
from ._graph.constant_nodes import ConstantNode as ConstantNode
from ._graph.constants import ScalarConstant as ScalarConstant

NO_TYPE = DALIDataType.NO_TYPE
UINT8 = DALIDataType.UINT8
UINT16 = DALIDataType.UINT16
UINT32 = DALIDataType.UINT32
UINT64 = DALIDataType.UINT64
INT8 = DALIDataType.INT8
INT16 = DALIDataType.INT16
INT32 = DALIDataType.INT32
INT64 = DALIDataType.INT64
FLOAT16 = DALIDataType.FLOAT16
FLOAT = DALIDataType.FLOAT
FLOAT64 = DALIDataType.FLOAT64
BOOL = DALIDataType.BOOL
STRING = DALIDataType.STRING
FEATURE = DALIDataType.FEATURE
IMAGE_TYPE = DALIDataType.IMAGE_TYPE
DATA_TYPE = DALIDataType.DATA_TYPE
INTERP_TYPE = DALIDataType.INTERP_TYPE
TENSOR_LAYOUT = DALIDataType.TENSOR_LAYOUT
PYTHON_OBJECT = DALIDataType.PYTHON_OBJECT

RGB = DALIImageType.RGB
BGR = DALIImageType.BGR
GRAY = DALIImageType.GRAY
YCbCr = DALIImageType.YCbCr
ANY_DATA = DALIImageType.ANY_DATA

INTERP_NN = DALIInterpType.INTERP_NN
INTERP_LINEAR = DALIInterpType.INTERP_LINEAR
INTERP_CUBIC = DALIInterpType.INTERP_CUBIC
INTERP_LANCZOS3 = DALIInterpType.INTERP_LANCZOS3
INTERP_TRIANGULAR = DALIInterpType.INTERP_TRIANGULAR
INTERP_GAUSSIAN = DALIInterpType.INTERP_GAUSSIAN

# A layout describes one sample, so the N of these old names is not part of it.
TensorLayout = str
NCHW = "CHW"
NHWC = "HWC"
NFCHW = "FCHW"
NFHWC = "FHWC"
SAME = ""

CPU_ONLY_DEVICE_ID = -99999
