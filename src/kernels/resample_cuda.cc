#include "core/error.h"
#include "kernels/resample.h"

namespace headrace::kernels {

void resample_batch(GpuQueue& /*gpu*/, std::span<const ResampleJob> /*jobs*/) {
  fail(ErrorKind::kCuda, "resampling on the GPU is not built yet");
}

}  // namespace headrace::kernels
