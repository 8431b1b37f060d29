// Numbers that operators write where there is no data.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/arrays/collage.h"

namespace headrace::arrays {

// The bits of `value` as an element. As in C, an integer type drops the fraction and wraps around,
// so that -1 marks a uint8 mask with 255.
uint64_t fill_element(float value, DType dtype);

// One value for all of `output`, or one for each index of its axis `channel_axis`.
kernels::Collage::Background background_of(std::span<const float> values, const View& output,
                                           int channel_axis);

}  // namespace headrace::arrays
