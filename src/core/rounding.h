// Rounding whole numbers up. None may be negative.
#pragma once

#include <type_traits>

namespace headrace {

template <class T>
constexpr T divide_up(T value, std::type_identity_t<T> divisor) {
  return (value + divisor - 1) / divisor;
}

// To a multiple of `unit`.
template <class T>
constexpr T round_up(T value, std::type_identity_t<T> unit) {
  return divide_up(value, unit) * unit;
}

}  // namespace headrace
