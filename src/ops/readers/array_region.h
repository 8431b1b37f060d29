// The `roi_*` arguments, which pick the part of an array to read.
#pragma once

#include <vector>

#include "op/schema_builder.h"

namespace headrace {

class ArrayRegion {
 public:
  static void describe(Schema<ArrayRegion>& s);
  void init(const Node& node) const;

  // May reach outside the array.
  Box window(const Sample& sample, const Shape& shape) const;

 private:
  PerSample<std::vector<int64_t>> start_, end_, shape_;
  PerSample<std::vector<float>> relative_start_, relative_end_, relative_shape_;
  std::vector<int> axes_;
};

}  // namespace headrace
