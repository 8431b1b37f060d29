// rotate: turns images or volumes about their middle.
#include <vector>

#include "ops/geometry/turned_canvas.h"
#include "ops/geometry/warp_options.h"

namespace headrace {
namespace {

struct Rotate {
  PerFrame<float> angle;
  PerFrame<std::vector<float>> axis;
  AffineWarpOptions options;
  bool keep_size = false;

  static void describe(Schema<Rotate>& s) {
    s.doc(
        "Turns images or volumes about their middle. The result grows to hold all of the input, "
        "unless `size` or `keep_size` is given.");
    s.input("input", "Images, volumes or sequences of them.")
        .layouts("HWC", "FHWC", "DHWC", "FDHWC");
    s.required(&Rotate::angle, "angle",
               "In degrees: counter-clockwise as an image is shown, and by the right-hand rule "
               "about `axis`.");
    s.arg(&Rotate::axis, "axis", "For volumes, which need it: its (x, y, z), of any length.");
    s.arg(&Rotate::keep_size, "keep_size", false, "Makes the input's size the default of `size`.");
    s.include(&Rotate::options);
  }

  Slices<kernels::WarpParams> plan(Sample& sample) const {
    const Shape in = spatial_extents(sample);
    const int count = in.rank();
    require(axis.given() == (count == 3),
            "`axis` must be given for volumes and only for them, and the layout is {}",
            sample.layout(0));
    // From the output to the input.
    const auto turns = plan_frames(sample.input(0).shape, sample.layout(0), [&](Frame frame) {
      const float degrees = angle(sample, frame);
      return count == 2 ? image_turn(degrees) : Transform::rotation(-degrees, axis(sample, frame));
    });
    const bool keeps = keep_size || sample.input(0).shape.volume() == 0;
    const Shape out = options.declare(sample, keeps ? in : turned_canvas(in, turns.frames));

    Slices<kernels::WarpParams> slices{turns.axes};
    for (Transform turn : turns.frames) {
      for (int i = 0; i < count; i++) {
        turn.offset(i) = extent_along(in, i) / 2;
        for (int j = 0; j < count; j++) turn.offset(i) -= turn.at(i, j) * extent_along(out, j) / 2;
      }
      slices.frames.push_back(options.params(turn));
    }
    return slices;
  }
};

const auto registered = register_warp<Rotate>("Rotate");

}  // namespace
}  // namespace headrace
