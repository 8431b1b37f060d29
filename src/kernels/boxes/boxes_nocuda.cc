#include "core/error.h"
#include "kernels/boxes/encode_boxes.h"

namespace headrace::kernels {

void encode_boxes_batch(GpuQueue& /*gpu*/, const AnchorTable& /*table*/,
                        std::span<const EncodeJob> /*jobs*/) {
  fail(ErrorKind::kCuda, "this build of Headrace has no CUDA");
}

}  // namespace headrace::kernels
