#include "core/gpu_profiling.h"

#include <algorithm>

#include "core/cuda_check.h"

// The emulated GPU has no NVTX, and a toolkit can be installed without it.
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#else
#define nvtxRangePushA(name) static_cast<void>(name)
#define nvtxRangePop()
#endif

namespace headrace::gpu {

Timestamp::Timestamp() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDefault));
  event_ = {event, [](cudaEvent_t e) {
              if (cudaEventDestroy(e) != cudaSuccess) cudaGetLastError();
            }};
}

void Timestamp::record(Stream stream) const { check(cudaEventRecord(event_.get(), stream)); }

int64_t Timestamp::nanoseconds_since(const Timestamp& earlier) const {
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, earlier.event_.get(), event_.get()));
  return static_cast<int64_t>(std::max(milliseconds, 0.0f) * 1e6);
}

void push_range(const char* name) noexcept { nvtxRangePushA(name); }
void pop_range() noexcept { nvtxRangePop(); }

}  // namespace headrace::gpu
