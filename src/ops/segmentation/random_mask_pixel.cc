// segmentation.random_mask_pixel: the place of a random pixel, perhaps of the foreground.
#include "kernels/boxes/mask_pixel.h"
#include "op/op.h"

namespace headrace {
namespace {

struct RandomMaskPixel {
  PerSample<int> foreground, value;
  PerSample<float> threshold;

  static void describe(Schema<RandomMaskPixel>& s) {
    s.doc("Gives the coordinates of a random pixel of a mask, as int64.");
    s.random();
    s.input("input", "Masks of any type and rank.");
    s.arg(&RandomMaskPixel::foreground, "foreground", 0,
          "Nonzero picks among the foreground's pixels, if there are any. Zero picks among all.");
    s.arg(&RandomMaskPixel::threshold, "threshold", 0.0f, "Foreground is what exceeds this.");
    s.arg(&RandomMaskPixel::value, "value", "Foreground is what equals this, instead.");
    s.init(&RandomMaskPixel::init);
  }

  void init(const Node& /*node*/) const {
    require(!(value.given() && threshold.given()), "give `value` or `threshold`, not both");
  }

  void run(Sample& sample) const {
    const Tensor& mask = sample.input(0);
    const int64_t size = mask.shape.volume();
    require(size > 0, "the mask has shape {}, and so no pixel to pick", mask.shape);

    Random random = sample.random();
    std::optional<int64_t> picked;
    if (foreground(sample) != 0) {
      const auto wanted = value.given() ? std::optional(value(sample)) : std::nullopt;
      picked = kernels::pick_foreground(mask, {wanted, threshold(sample)}, random);
    }
    int64_t index = picked ? *picked : static_cast<int64_t>(random.below(size));

    auto* out = sample.allocate_output(0, {mask.rank()}, DType::kInt64).as<int64_t>();
    for (int axis = mask.rank() - 1; axis >= 0; axis--) {
      out[axis] = index % mask.shape[axis];
      index /= mask.shape[axis];
    }
  }
};

const auto registered = register_op<RandomMaskPixel>("segmentation__RandomMaskPixel");

}  // namespace
}  // namespace headrace
