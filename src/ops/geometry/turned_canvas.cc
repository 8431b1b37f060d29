#include "ops/geometry/turned_canvas.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace headrace {

Transform image_turn(float degrees) {
  if (std::abs(std::fmod(degrees, 90.0f)) != 45) return Transform::rotation(degrees);
  // On a diagonal both axes are equally near. Rounding the radians to float picks the one that
  // gives DALI's size.
  constexpr double kRadians = std::numbers::pi / 180;
  return Transform::rotation(degrees * static_cast<float>(kRadians) / kRadians);
}

Shape turned_canvas(const Shape& in, std::span<const Transform> turns) {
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
        extent += std::abs(turn.at(i, j)) * extent_along(in, i);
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

}  // namespace headrace
