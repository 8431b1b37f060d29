#include "core/error.h"
#include "kernels/copy/copy.h"

namespace headrace::kernels {

void copy_batch(GpuQueue& /*gpu*/, std::span<const CopyJob> /*jobs*/) {
  fail(ErrorKind::kCuda, "this build of Headrace has no CUDA");
}

}  // namespace headrace::kernels
