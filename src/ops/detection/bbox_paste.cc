// BBoxPaste: moves boxes as `paste` moves their image.
#include <cmath>

#include "op/op.h"
#include "ops/detection/box_lists.h"

namespace headrace {
namespace {

struct BBoxPaste {
  PerSample<float> ratio, paste_x, paste_y;
  bool ltrb;

  static void describe(Schema<BBoxPaste>& s) {
    s.doc("Moves boxes to where `paste` puts their image on a larger canvas.");
    s.input("input", "Boxes of four floats, in shares of the image's size.");
    s.required(&BBoxPaste::ratio, "ratio", "How many times wider and taller the canvas is.");
    s.arg(&BBoxPaste::paste_x, "paste_x", 0.5f, "The image's place, from 0 (left) to 1 (right).");
    s.arg(&BBoxPaste::paste_y, "paste_y", 0.5f, "The image's place, from 0 (top) to 1 (bottom).");
    s.arg(&BBoxPaste::ltrb, "ltrb", false,
          "A box is two opposite corners. Otherwise it is its first corner and its size.");
  }

  void run(Sample& sample) const {
    const Tensor& boxes = sample.input(0);
    const int64_t count = count_flat_boxes(boxes);
    const float growth = ratio(sample);
    require(growth > 0 && std::isfinite(growth), "`ratio` must be positive, but it is {}", growth);
    const float scale = 1 / growth;
    const float x = paste_x(sample) * (1 - scale), y = paste_y(sample) * (1 - scale);
    require(std::isfinite(x + y), "`paste_x` and `paste_y` must be finite");
    const float shift[] = {x, y, ltrb ? x : 0, ltrb ? y : 0};

    const float* in = boxes.as<const float>();
    float* out = sample.allocate_output(0, boxes.shape, boxes.dtype, boxes.layout).as<float>();
    for (int64_t i = 0; i < 4 * count; i++) out[i] = in[i] * scale + shift[i % 4];
  }
};

const auto registered = register_op<BBoxPaste>("BBoxPaste");

}  // namespace
}  // namespace headrace
