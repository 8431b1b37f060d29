// One value of a table's cell or of a JSON field.
#pragma once

#include <cstdint>
#include <string>
#include <variant>

namespace headrace::io {

// The first stands for null. True and false are 1 and 0.
using Scalar = std::variant<std::monostate, int64_t, double, std::string>;

}  // namespace headrace::io
