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
  X(cuMemcpy2DAsync_v2)             \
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

// Makes a context current on this thread until the end of the scope.
class ContextScope {
 public:
  explicit ContextScope(CUcontext context) { api()->cuCtxPushCurrent_v2(context); }
  ~ContextScope() { api()->cuCtxPopCurrent_v2(nullptr); }
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
};

}  // namespace headrace::codecs::video::nvdec
