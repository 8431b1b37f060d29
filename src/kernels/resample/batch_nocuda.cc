#include "core/error.h"
#include "kernels/resample/resample.h"

namespace headrace::kernels {

void resample_batch(GpuQueue& /*gpu*/, std::span<const ResampleJob> /*jobs*/) {
  fail(ErrorKind::kCuda, "this build of Headrace has no CUDA");
}

}  // namespace headrace::kernels
