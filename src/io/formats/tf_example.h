// TensorFlow's Example message: named lists of strings, floats or integers.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace headrace::io {

// The first alternative is for a feature that is absent, or has no list.
using ExampleFeature = std::variant<std::monostate, std::vector<std::string_view>,
                                    std::vector<float>, std::vector<int64_t>>;

// One for each of `names`. Strings point into `example`.
std::vector<ExampleFeature> find_features(std::string_view example,
                                          std::span<const std::string> names);

}  // namespace headrace::io
