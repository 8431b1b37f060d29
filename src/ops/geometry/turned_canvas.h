// The size of a turned image, on which `rotate` and `bbox_rotate` must agree.
#pragma once

#include <span>

#include "core/shape.h"
#include "ops/geometry/transform.h"

namespace headrace {

// From the result to an image that is turned counter-clockwise, as it is shown, about the origin.
Transform image_turn(float degrees);

// Coordinates go from x to z, and extents the other way.
inline double extent_along(const Shape& extents, int coordinate) {
  return static_cast<double>(extents[extents.rank() - 1 - coordinate]);
}

// The box around `in` under all the `turns` of its frames. Each extent is odd or even like that of
// the input's axis that is nearest to it in most frames, so that a small turn does not blur the
// middle by half a pixel.
Shape turned_canvas(const Shape& in, std::span<const Transform> turns);

}  // namespace headrace
