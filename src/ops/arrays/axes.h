// Finding, adding and removing the axes that arguments name.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/tensor.h"

namespace headrace::arrays {

// One of `rank` axes, given in `argument`. Negative ones count from the end.
int axis_by_number(int axis, int rank, std::string_view argument);
int axis_by_name(char name, const Layout& layout, std::string_view argument);

// The distinct axes that `axes` or `axis_names` holds, in its order.
std::vector<int> axes_by_number(std::span<const int> axes, int rank);
std::vector<int> axes_by_name(const Layout& names, const Layout& layout);

// Throws unless `axis_name`, if it is given, is one letter.
void check_axis_name(const std::optional<std::string>& axis_name);

Shape with_axis(const Shape& shape, int axis, int64_t extent);

// The layout of `input` with a new axis; empty if that has no name.
Layout with_axis_name(const View& input, int axis, const std::optional<std::string>& axis_name);

// Throws unless the first axis of `input` can be its frames.
void require_frames(const View& input);

}  // namespace headrace::arrays
