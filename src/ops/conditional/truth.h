// Reads one sample's condition.
#pragma once

#include "core/convert.h"
#include "core/tensor.h"

namespace headrace {

inline bool is_true(const View& condition) {
  require(condition.shape.volume() == 1,
          "a condition must be one value for each sample, but has shape {}", condition.shape);
  return visit_dtype(condition.dtype,
                     [&]<class T>(T) { return convert<bool>(*condition.as<const T>()); });
}

}  // namespace headrace
