// rotate: turns pictures or volumes about their middle.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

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
        "Turns pictures or volumes about their middle. The result grows to hold all of the input, "
        "unless `size` or `keep_size` is given.");
    s.input("input", "Pictures, volumes or sequences of them.")
        .layouts("HWC", "FHWC", "DHWC", "FDHWC");
    s.required(&Rotate::angle, "angle",
               "In degrees: counter-clockwise as a picture is shown, and by the right-hand rule "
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
      return count == 2 ? Transform::rotation(off_diagonal(degrees))
                        : Transform::rotation(-degrees, axis(sample, frame));
    });
    const bool keeps = keep_size || sample.input(0).shape.volume() == 0;
    const Shape out = options.declare(sample, keeps ? in : canvas(in, turns.frames));

    Slices<kernels::WarpParams> slices{turns.axes};
    for (Transform turn : turns.frames) {
      for (int i = 0; i < count; i++) {
        turn.offset(i) = along(in, i) / 2;
        for (int j = 0; j < count; j++) turn.offset(i) -= turn.at(i, j) * along(out, j) / 2;
      }
      slices.frames.push_back(options.params(turn));
    }
    return slices;
  }

  // On a diagonal both axes are equally near. Rounding the radians to float picks the one that
  // gives DALI's size.
  static double off_diagonal(float degrees) {
    if (std::abs(std::fmod(degrees, 90.0f)) != 45) return degrees;
    constexpr double kRadians = std::numbers::pi / 180;
    return degrees * static_cast<float>(kRadians) / kRadians;
  }

  // Coordinates go from x to z, and extents the other way.
  static double along(const Shape& extents, int coordinate) {
    return static_cast<double>(extents[extents.rank() - 1 - coordinate]);
  }

  // The box around all frames. Each extent is odd or even like that of the input's axis that is
  // nearest to it in most frames, so that a small turn does not blur the middle by half a pixel.
  static Shape canvas(const Shape& in, const std::vector<Transform>& turns) {
    constexpr double kNegligibleOverhang = 0.01;
    const int count = in.rank();
    Shape out = in;
    for (int j = 0; j < count; j++) {
      double widest = 1;
      size_t odd_frames = 0;
      for (const Transform& turn : turns) {
        double extent = 0;
        int nearest = j;
        for (int i = 0; i < count; i++) {
          extent += std::abs(turn.at(i, j)) * along(in, i);
          if (std::abs(turn.at(i, j)) > std::abs(turn.at(nearest, j))) nearest = i;
        }
        widest = std::max(widest, std::ceil(extent - kNegligibleOverhang));
        odd_frames += in[count - 1 - nearest] % 2;
      }
      const auto extent = static_cast<int64_t>(widest);
      out[count - 1 - j] = extent + ((extent % 2 == 1) != (2 * odd_frames > turns.size()) ? 1 : 0);
    }
    return out;
  }
};

const auto registered = register_warp<Rotate>("Rotate");

}  // namespace
}  // namespace headrace
