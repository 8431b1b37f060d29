// BbFlip: mirrors boxes as `flip` mirrors their image.
#include "kernels/boxes/flip_boxes.h"
#include "op/op.h"
#include "ops/detection/box_lists.h"

namespace headrace {
namespace {

struct BbFlip {
  PerSample<int> horizontal, vertical;
  bool ltrb;

  static void describe(Schema<BbFlip>& s) {
    s.doc("Mirrors boxes as `flip` mirrors their image.");
    s.input("input", "Boxes of four floats, in shares of the image's size.");
    s.arg(&BbFlip::horizontal, "horizontal", 1, "Nonzero swaps left and right.");
    s.arg(&BbFlip::vertical, "vertical", 0, "Nonzero swaps top and bottom.");
    s.arg(&BbFlip::ltrb, "ltrb", false,
          "A box is two opposite corners. Otherwise it is its first corner and its size.");
  }

  kernels::BoxFlip plan(Sample& sample) const {
    const Tensor& boxes = sample.input(0);
    count_flat_boxes(boxes);
    sample.set_output(0, boxes.shape, boxes.dtype, boxes.layout);
    return {horizontal(sample) != 0, vertical(sample) != 0, ltrb};
  }
};

const auto registered =
    register_op<BbFlip>("BbFlip", kernels::flip_boxes, HEADRACE_IF_CUDA(kernels::flip_boxes_batch));

}  // namespace
}  // namespace headrace
