// Adding an axis, and checks of axes that the array operators share.
#pragma once

#include <optional>
#include <string>

#include "core/tensor.h"
#include "ops/tensor/axes.h"

namespace headrace::arrays {

// Throws unless `axis_name`, if it is given, is one letter.
void check_axis_name(const std::optional<std::string>& axis_name);

Shape with_axis(const Shape& shape, int axis, int64_t extent);

// The layout of `input` with a new axis; empty if that has no name.
Layout with_axis_name(const View& input, int axis, const std::optional<std::string>& axis_name);

// Throws unless the first axis of `input` can be its frames.
void require_frames(const View& input);

}  // namespace headrace::arrays
