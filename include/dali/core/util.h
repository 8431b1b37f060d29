// Arithmetic on sizes, for the host and the GPU.
#pragma once

#include <initializer_list>
#include <type_traits>

#include "dali/core/force_inline.h"
#include "dali/core/host_dev.h"
#include "dali/core/span.h"
#include "dali/glue/config.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

template <class Total, class Part>
DALI_HOST_DEV constexpr auto div_ceil(Total total, Part part) {
  using Result = decltype(+total);
  return (total + static_cast<Result>(part) - 1) / static_cast<Result>(part);
}

template <class Value, class Step>
DALI_HOST_DEV constexpr Value align_up(Value value, Step step) {
  return static_cast<Value>(div_ceil(value, step) * step);
}

template <class Value, class Step>
DALI_HOST_DEV constexpr Value align_down(Value value, Step step) {
  return value - value % static_cast<Value>(step);
}

// Rounds down.
template <class Integer>
DALI_HOST_DEV constexpr int ilog2(Integer value) {
  return value > 1 ? 1 + ilog2<Integer>(value / 2) : 0;
}

template <class Integer>
DALI_HOST_DEV constexpr Integer prev_pow2(Integer value) {
  return Integer{1} << ilog2(value);
}

template <class Integer>
DALI_HOST_DEV constexpr Integer next_pow2(Integer value) {
  return value > 1 ? 2 * prev_pow2<Integer>(value - 1) : 1;
}

template <class Integer>
DALI_HOST_DEV constexpr bool is_pow2(Integer value) {
  return value == prev_pow2(value);
}

// The product of extents; 1 if there are none.
DALI_NO_EXEC_CHECK
template <class Iterator>
DALI_HOST_DEV constexpr auto volume(Iterator first, Iterator end) {
  std::common_type_t<int64_t, std::decay_t<decltype(*first)>> product = 1;
  while (first != end) product *= *first++;
  return product;
}

DALI_NO_EXEC_CHECK
template <class Extents>
DALI_HOST_DEV constexpr auto volume(const Extents& extents) {
  if constexpr (std::is_arithmetic_v<Extents>) {
    return volume(&extents, &extents + 1);
  } else if constexpr (std::is_array_v<Extents>) {
    return volume(extents + 0, extents + std::extent_v<Extents>);
  } else {
    return volume(extents.begin(), extents.end());
  }
}

template <class Extent>
constexpr auto volume(std::initializer_list<Extent> extents) {
  return volume(extents.begin(), extents.end());
}

}  // namespace HEADRACE_HEADERS
}  // namespace dali
