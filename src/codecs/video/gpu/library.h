// The driver's video decoding, which is loaded on first use.
#pragma once

// clang-format off
#include <ffnvcodec/dynlink_cuda.h>
#include <ffnvcodec/dynlink_nvcuvid.h>
// clang-format on

namespace headrace::codecs::video::nvdec {

#define HEADRACE_NVDEC_FUNCTIONS(X) \
  X(cuCtxPopCurrent_v2)             \
  X(cuCtxPushCurrent_v2)            \
  X(cuDeviceGet)                    \
  X(cuDevicePrimaryCtxRetain)       \
  X(cuEventCreate)                  \
  X(cuEventDestroy_v2)              \
  X(cuEventRecord)                  \
  X(cuEventSynchronize)             \
  X(cuMemcpy2DAsync_v2)             \
  X(cuStreamCreate)                 \
  X(cuStreamDestroy_v2)             \
  X(cuvidCreateDecoder)             \
  X(cuvidCreateVideoParser)         \
  X(cuvidDecodePicture)             \
  X(cuvidDestroyDecoder)            \
  X(cuvidDestroyVideoParser)        \
  X(cuvidGetDecodeStatus)           \
  X(cuvidGetDecoderCaps)            \
  X(cuvidMapVideoFrame64)           \
  X(cuvidParseVideoData)            \
  X(cuvidReconfigureDecoder)        \
  X(cuvidUnmapVideoFrame64)

struct Functions {
#define HEADRACE_DECLARE(name) t##name* name;
  HEADRACE_NVDEC_FUNCTIONS(HEADRACE_DECLARE)
#undef HEADRACE_DECLARE
};

// Null if the driver came without it, as in a container that lacks the capability "video".
const Functions* api();

// FFmpeg's headers do not have these.
struct GreenFunctions {
  CUresult (*cuCtxFromGreenCtx)(CUcontext* context, void* green);
  CUresult (*cuDevResourceGenerateDesc)(void** description, void* resources, unsigned count);
  CUresult (*cuDeviceGetDevResource)(CUdevice device, void* resource, int type);
  CUresult (*cuGreenCtxCreate)(void** green, void* description, CUdevice device, unsigned flags);
  CUresult (*cuGreenCtxDestroy)(void* green);
};

// Null before driver 550.
const GreenFunctions* green_api();

// Makes a context current on this thread until the end of the scope.
class ContextScope {
 public:
  explicit ContextScope(CUcontext context) { api()->cuCtxPushCurrent_v2(context); }
  ~ContextScope() { api()->cuCtxPopCurrent_v2(nullptr); }
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
};

}  // namespace headrace::codecs::video::nvdec
