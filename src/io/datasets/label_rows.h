// Labels that are more than a class number: floats, or a row of numbers for each file.
#pragma once

#include <cstdint>
#include <vector>

#include "core/shape.h"

namespace headrace::io {

// The rows lie back to back, in one of the two lists.
struct LabelRows {
  Shape shape{1};  // of one row
  std::vector<int64_t> integers;
  std::vector<float> floats;

  size_t num_values() const { return integers.size() + floats.size(); }
};

}  // namespace headrace::io
