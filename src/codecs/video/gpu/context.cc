#include "codecs/video/gpu/context.h"

#include <array>
#include <cstdint>

#include "core/error.h"

namespace headrace::codecs::video::nvdec {
namespace {

// Null if the driver or the GPU has none.
void* make_green_context(CUdevice device) {
  constexpr int kMultiprocessors = 1;
  constexpr unsigned kHasDefaultStream = 1;
  std::array<uint64_t, 18> all{};  // a CUdevResource
  void *description = nullptr, *green = nullptr;
  const bool is_made =
      green_api() != nullptr &&
      green_api()->cuDeviceGetDevResource(device, all.data(), kMultiprocessors) == CUDA_SUCCESS &&
      green_api()->cuDevResourceGenerateDesc(&description, all.data(), 1) == CUDA_SUCCESS &&
      green_api()->cuGreenCtxCreate(&green, description, device, kHasDefaultStream) == CUDA_SUCCESS;
  return is_made ? green : nullptr;
}

}  // namespace

Context::Context(CUdevice device, CUcontext primary)
    : green_(make_green_context(device)), context_(primary) {
  if (green_ == nullptr || green_api()->cuCtxFromGreenCtx(&context_, green_) == CUDA_SUCCESS) {
    const ContextScope scope = enter();
    if (api()->cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING) == CUDA_SUCCESS &&
        api()->cuEventCreate(&done_, CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING) ==
            CUDA_SUCCESS) {
      return;
    }
  }
  close();
  fail(ErrorKind::kCuda, "the driver cannot make a context for a video decoder");
}

Context::~Context() { close(); }

bool Context::finish() const {
  return api()->cuEventRecord(done_, stream_) == CUDA_SUCCESS &&
         api()->cuEventSynchronize(done_) == CUDA_SUCCESS;
}

void Context::close() {
  if (done_ != nullptr) api()->cuEventDestroy_v2(done_);
  if (stream_ != nullptr) api()->cuStreamDestroy_v2(stream_);
  if (green_ != nullptr) green_api()->cuGreenCtxDestroy(green_);
}

}  // namespace headrace::codecs::video::nvdec
