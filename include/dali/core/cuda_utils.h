// Standard helpers that kernels can call.
#pragma once

#include <type_traits>

#include "dali/core/host_dev.h"
#include "dali/glue/config.h"
#include "dali/glue/cuda.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

template <class T>
DALI_HOST_DEV constexpr const T& cuda_min(const T& first, const T& second) {
  return second < first ? second : first;
}

template <class T>
DALI_HOST_DEV constexpr const T& cuda_max(const T& first, const T& second) {
  return first < second ? second : first;
}

template <class T>
DALI_HOST_DEV constexpr std::remove_reference_t<T>&& cuda_move(T&& value) {
  return static_cast<std::remove_reference_t<T>&&>(value);
}

template <class T>
DALI_HOST_DEV void cuda_swap(T& first, T& second) {
  T held = cuda_move(first);
  first = cuda_move(second);
  second = cuda_move(held);
}

}  // namespace HEADRACE_HEADERS
}  // namespace dali
