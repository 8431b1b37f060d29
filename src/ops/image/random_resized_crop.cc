// random_resized_crop: resamples a random window of each image to one size.
#include <vector>

#include "op/op.h"
#include "ops/image/random_window.h"
#include "ops/image/resample_options.h"

namespace headrace {
namespace {

struct RandomResizedCrop {
  std::vector<int> size;
  RandomWindow window;
  ResampleOptions resampling;

  static void describe(Schema<RandomResizedCrop>& s) {
    s.doc(
        "Resizes a window of random place, area and aspect ratio. All frames of a sequence share "
        "the window.");
    s.input("images", "Of uint8, uint16, int16 or float32.")
        .layouts("HWC", "CHW", "FHWC", "FCHW", "CFHW");
    s.types(like_input);
    s.required(&RandomResizedCrop::size, "size",
               "Height and width of the result, or one for both.");
    s.include(&RandomResizedCrop::window);
    s.include(&RandomResizedCrop::resampling);
    s.init(&RandomResizedCrop::init);
  }

  void init(const Node& /*node*/) {
    require(size.size() == 1 || size.size() == 2, "`size` must have one or two values, and has {}",
            size.size());
    size = {size.front(), size.back()};
    require(size[0] >= 0 && size[1] >= 0, "`size` must not be negative, and is {}x{}", size[0],
            size[1]);
  }

  kernels::ResampleParams plan(Sample& sample) const {
    const SpatialAxes spatial(sample.layout(0));
    const Shape& shape = sample.input(0).shape;
    const int height = narrow_to_int(shape[spatial[0]]), width = narrow_to_int(shape[spatial[1]]);
    require(height > 0 && width > 0, "cannot choose a window in an empty image of shape {}", shape);
    const codecs::Window drawn = window.draw(sample.random(), height, width);
    const auto mapping = [](double start, int extent, int to) {
      return AxisMapping{start, start + extent, to};
    };
    return resampling.plan(
        sample, spatial,
        {mapping(drawn.y, drawn.height, size[0]), mapping(drawn.x, drawn.width, size[1])});
  }
};

const auto registered = register_op<RandomResizedCrop>("RandomResizedCrop");

}  // namespace
}  // namespace headrace
