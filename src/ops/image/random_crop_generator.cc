// random_crop_generator: the window of `random_resized_crop`, as numbers.
#include <vector>

#include "op/op.h"
#include "ops/image/random_window.h"

namespace headrace {
namespace {

struct RandomCropGenerator {
  RandomWindow window;

  static void describe(Schema<RandomCropGenerator>& s) {
    s.doc(
        "Draws a window of random place, area and aspect ratio. The outputs are its (y, x) and its "
        "(height, width), as int32.");
    s.input("shape", "An image's height and width, and perhaps its number of channels.");
    s.outputs(2);
    s.include(&RandomCropGenerator::window);
  }

  void run(Sample& sample) const {
    const Tensor& input = sample.input(0);
    require(input.rank() == 1 && input.shape[0] >= 2,
            "the input must be a list that starts with a height and a width, and has shape {}",
            input.shape);
    const auto size = read_as<std::vector<int>>(input, "shape");
    require(size[0] > 0 && size[1] > 0, "cannot choose a window in an image of {}x{}", size[0],
            size[1]);
    const codecs::Window drawn = window.draw(sample.random(), size[0], size[1]);
    const auto write = [&](int output, int along_y, int along_x) {
      auto* values = sample.allocate_output(output, {2}, DType::kInt32).as<int32_t>();
      values[0] = along_y;
      values[1] = along_x;
    };
    write(0, drawn.y, drawn.x);
    write(1, drawn.height, drawn.width);
  }
};

const auto registered = register_op<RandomCropGenerator>("RandomCropGenerator");

}  // namespace
}  // namespace headrace
