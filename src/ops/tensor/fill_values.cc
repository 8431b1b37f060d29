#include "ops/tensor/fill_values.h"

#include <cmath>
#include <cstring>
#include <type_traits>

#include "core/convert.h"

namespace headrace::arrays {

uint64_t fill_element(float value, DType dtype) {
  return visit_dtype(dtype, [value]<class T>(T) {
    T element = convert<T>(value);
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      if (std::abs(value) < 0x1p31f) element = static_cast<T>(static_cast<int64_t>(value));
    }
    uint64_t bits = 0;
    std::memcpy(&bits, &element, sizeof element);
    return bits;
  });
}

kernels::Collage::Background background_of(std::span<const float> values, const View& output,
                                           int channel_axis) {
  const size_t size = size_of(output.dtype);
  kernels::Collage::Background background{std::vector<uint8_t>(values.size() * size), {}};
  if (values.size() != 1) {
    require(channel_axis >= 0,
            "`fill_value` has {} values, but the input has no channels: its layout is \"{}\"",
            values.size(), output.layout);
    require(std::ssize(values) == output.shape[channel_axis],
            "`fill_value` has {} values for {} channels", values.size(),
            output.shape[channel_axis]);
    background.shape = Shape::filled(output.rank() - channel_axis, 1);
    background.shape[0] = std::ssize(values);
  }
  for (size_t i = 0; i < values.size(); i++) {
    const uint64_t bits = fill_element(values[i], output.dtype);
    std::memcpy(&background.bytes[i * size], &bits, size);
  }
  return background;
}

}  // namespace headrace::arrays
