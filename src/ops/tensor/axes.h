// Finding the axes that arguments name. `argument` is the argument's name, for errors.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/layout.h"

namespace headrace {

// One of `rank` axes. Negative ones count from the end.
int axis_by_number(int axis, int rank, std::string_view argument);
int axis_by_name(char name, const Layout& layout, std::string_view argument);

// These keep the given order, and throw if an axis comes twice.
std::vector<int> axes_by_number(std::span<const int> axes, int rank,
                                std::string_view argument = "axes");
std::vector<int> axes_by_name(const Layout& names, const Layout& layout);

std::vector<int> all_axes(int rank);

}  // namespace headrace
