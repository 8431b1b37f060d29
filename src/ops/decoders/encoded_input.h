// The input of every decoder: a whole file.
#pragma once

#include <cstdint>
#include <span>

#include "op/sample.h"

namespace headrace {

inline std::span<const uint8_t> encoded_input(const Sample& sample) {
  const Tensor& file = sample.input(0);
  require(file.dtype == DType::kUint8 && file.rank() == 1,
          "the input must be the bytes of a file, as 1-D uint8, and is {} of shape {}", file.dtype,
          file.shape);
  return file.raw();
}

}  // namespace headrace
