#include "core/tensor.h"

#include <algorithm>

#include "core/error.h"

namespace headrace {

size_t checked_bytes(const Shape& shape, DType dtype) {
  if (!is_element_type(dtype)) {
    fail(ErrorKind::kType, "type {} is not one that tensors can hold", static_cast<int>(dtype));
  }
  // Empty axes are left out, so that no stride overflows either.
  auto bytes = static_cast<int64_t>(size_of(dtype));
  for (const int64_t extent : shape) {
    if (extent < 0) fail(ErrorKind::kValue, "shape {} has a negative extent", shape);
    if (__builtin_mul_overflow(bytes, std::max<int64_t>(extent, 1), &bytes)) {
      fail(ErrorKind::kOutOfMemory, "a {} tensor of shape {} cannot fit in memory", dtype, shape);
    }
  }
  return shape.volume() == 0 ? 0 : static_cast<size_t>(bytes);
}

}  // namespace headrace
