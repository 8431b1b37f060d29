// What a kernel reads outside its input.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <type_traits>

#include "core/portable.h"

namespace headrace::kernels {

// What lies to the left of "abcd".
enum class Border {
  kConstant,  // a fill value
  kClamp,     // aaa|abcd
  kReflect,   // cba|abcd
  kMirror,    // dcb|abcd
  kWrap,      // bcd|abcd
};

constexpr bool is_periodic(Border border) { return border > Border::kClamp; }

// The position in [0, size) that stands for `position`, or -1 for the constant.
template <class Index>
HEADRACE_HOST_DEVICE Index inside(Index position, Index size, Border border) {
  if (position >= 0 && position < size) return position;
  if (border == Border::kConstant) return -1;
  if (border == Border::kClamp || size == 1) return position < 0 ? 0 : size - 1;
  if (border == Border::kWrap) return (position % size + size) % size;

  using Unsigned = std::make_unsigned_t<Index>;
  const Unsigned repeats_edge = border == Border::kReflect ? 1 : 0;
  const Unsigned period = 2 * (size - 1 + repeats_edge);
  Unsigned phase = position < 0 ? -position - repeats_edge : position;
  if (phase >= period) phase %= period;  // seldom, and slow
  return static_cast<Index>(std::min(phase, period - repeats_edge - phase));
}

// Two of those rules without a branch, for kernels that apply them to every tap. The mirror holds
// for up to three times `size - 1` on either side of 0.
HEADRACE_HOST_DEVICE int clamp_inside(int position, int size) {
  return std::min(std::max(position, 0), size - 1);
}
HEADRACE_HOST_DEVICE int mirror_inside(int position, int size) {
  return std::abs(size - 1 - std::abs(size - 1 - std::abs(position)));
}

}  // namespace headrace::kernels
