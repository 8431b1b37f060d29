// Inputs that hold parameters, read by the same rules as arguments that are nodes.
#pragma once

#include <string_view>

#include "op/per_sample.h"

namespace headrace {

// `values` are on the host. `name` is the input's, for errors.
template <class T>
T read_as(const View& values, std::string_view name) {
  return ArgTraits<T>::from_value(read_argument(values, ArgTraits<T>::kType, name));
}

}  // namespace headrace
