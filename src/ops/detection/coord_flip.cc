// CoordFlip: reflects points about a centre.
#include "op/op.h"

namespace headrace {
namespace {

struct CoordFlip {
  PerSample<int> flip_x, flip_y, flip_z;
  PerSample<float> center_x, center_y, center_z;
  Layout layout;

  static void describe(Schema<CoordFlip>& s) {
    s.doc("Reflects points about a centre, so that they follow a flipped image or volume.");
    s.input("input", "Float points, with one to three coordinates along the last axis.");
    s.arg(&CoordFlip::flip_x, "flip_x", 1, "Nonzero reflects x.");
    s.arg(&CoordFlip::flip_y, "flip_y", 0, "Nonzero reflects y.");
    s.arg(&CoordFlip::flip_z, "flip_z", 0, "Nonzero reflects z.");
    s.arg(&CoordFlip::center_x, "center_x", 0.5f, "The x that stays in place.");
    s.arg(&CoordFlip::center_y, "center_y", 0.5f, "The y that stays in place.");
    s.arg(&CoordFlip::center_z, "center_z", 0.5f, "The z that stays in place.");
    s.arg(&CoordFlip::layout, "layout", "",
          "The order of a point's coordinates, such as \"yx\". If empty, it is x, y, z.");
    s.init(&CoordFlip::init);
  }

  void init(const Node& /*node*/) const {
    for (int i = 0; i < layout.size(); i++) {
      require(Layout("xyz").contains(layout[i]) && layout.find(layout[i]) == i,
              "`layout` must name each of x, y and z at most once, but it is \"{}\"", layout);
    }
  }

  static CopyTraits traits() { return {.converts = true}; }

  kernels::CopyParams plan(Sample& sample) const {
    const Tensor& points = sample.input(0);
    require(points.dtype == DType::kFloat32, "points must be float32, but they are {}",
            points.dtype);
    const int64_t axes = points.rank() > 0 ? points.shape[points.rank() - 1] : 0;
    require(axes >= 1 && axes <= 3, "a point has 1 to 3 coordinates, but the points have shape {}",
            points.shape);
    require(layout.empty() || layout.size() == axes,
            "`layout` is \"{}\", but the points have {} coordinates", layout, axes);
    sample.set_output(0, points.shape, points.dtype, points.layout);

    auto params = kernels::CopyParams::identity(points.shape);
    params.channel_axis = points.rank() - 1;
    params.scale.assign(axes, 1.0f);
    params.shift.assign(axes, -0.0f);  // adding +0 would turn -0 into +0
    const auto reflect = [&](char letter, const PerSample<int>& on,
                             const PerSample<float>& centre) {
      const int axis = (layout.empty() ? Layout("xyz") : layout).find(letter);
      if (axis < 0 || axis >= axes || on(sample) == 0) return;
      params.scale[axis] = -1, params.shift[axis] = 2 * centre(sample);
    };
    reflect('x', flip_x, center_x);
    reflect('y', flip_y, center_y);
    reflect('z', flip_z, center_z);
    return params;
  }
};

const auto registered = register_op<CoordFlip>("CoordFlip");

}  // namespace
}  // namespace headrace
