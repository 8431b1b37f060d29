// Picks a random element of a mask's foreground.
#pragma once

#include <cstdint>
#include <optional>

#include "core/random.h"
#include "core/tensor.h"

namespace headrace::kernels {

// Foreground is what equals `value` or, if there is none, what exceeds `threshold`.
struct Foreground {
  std::optional<int> value;
  float threshold = 0;
};

// An index into the flattened mask, which must not be empty. Nothing if it has no foreground.
std::optional<int64_t> pick_foreground(const View& mask, const Foreground& foreground,
                                       Random& random);

}  // namespace headrace::kernels
