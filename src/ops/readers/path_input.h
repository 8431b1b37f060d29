// The input of an operator that reads the file which each sample names.
#pragma once

#include <string>

#include "op/sample.h"

namespace headrace {

constexpr const char* kPathInputDoc =
    "A path as text, or as bytes such as `os.fsencode(path)`. Zeros at its end are padding.";

inline std::string path_input(const Sample& sample) {
  const Tensor& input = sample.input(0);
  require((input.dtype == DType::kUint8 || input.dtype == DType::kInt8) && input.rank() == 1,
          "the input must be a path, as uint8 or int8 with one axis, but is {} of shape {}",
          input.dtype, input.shape);
  std::string path(input.as<const char>(), input.bytes());
  path.resize(path.find_last_not_of('\0') + 1);
  require(!path.empty(), "the path is empty");
  return path;
}

}  // namespace headrace
