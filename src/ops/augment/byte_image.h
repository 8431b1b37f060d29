// The input of the operators that follow Pillow.
#pragma once

#include "op/sample.h"
#include "op/schema_builder.h"

namespace headrace {

inline void describe_byte_image(SchemaBase& s) {
  s.input("images", "Of uint8, with one or three channels.").layouts("HWC");
  s.types(like_input);
}

inline void check_byte_image_size(const Shape& shape) {
  require(checked_bytes(shape, DType::kUint8) <= INT32_MAX,
          "an image of shape {} has more than 2^31 values", shape);
}

inline const Shape& byte_image_shape(const Sample& sample) {
  const Tensor& input = sample.input(0);
  sample.layout(0);
  require(input.dtype == DType::kUint8 && (input.shape[2] == 1 || input.shape[2] == 3),
          "the input must be uint8 with one or three channels, but is {} of shape {}", input.dtype,
          input.shape);
  check_byte_image_size(input.shape);
  return input.shape;
}

}  // namespace headrace
