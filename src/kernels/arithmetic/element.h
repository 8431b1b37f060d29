// What each function does to one element, on the host and on the GPU. Nothing here can trap.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "core/half.h"
#include "core/portable.h"
#include "kernels/arithmetic/function.h"

namespace headrace::kernels::arithmetic {

using Wide = __int128;

template <Function kFunction>
constexpr Family kFamily = info(kFunction).family;
template <Function kFunction>
constexpr int kArity = info(kFunction).arity;
template <Function kFunction>
constexpr bool kIsCostly = info(kFunction).is_costly;

// Whether a signature can pair this function with this working type.
template <Function kFunction, class T>
constexpr bool kWorksIn = kFamily<kFunction> == Family::kComparison ||
                          (std::is_integral_v<T> && !std::is_same_v<T, Wide>
                               ? kFamily<kFunction> != Family::kReal
                               : std::is_floating_point_v<T> &&
                                     kFamily<kFunction> != Family::kBitwise);

// Whether promotion can lead from an operand's type to this working type.
template <class From, class T>
constexpr bool kPromotes = std::is_integral_v<From>
                               ? std::is_floating_point_v<T> || sizeof(From) <= sizeof(T)
                               : std::is_floating_point_v<T> && sizeof(From) <= sizeof(T);

template <class T, class From>
HEADRACE_HOST_DEVICE T widen(From value) {
  if constexpr (std::is_same_v<From, Half>) {
    return static_cast<float>(value);
  } else {
    return static_cast<T>(value);  // NOLINT(bugprone-signed-char-misuse): int8 is a number
  }
}

template <class Visitor, int... kIndex>
HEADRACE_HOST_DEVICE void visit_function(Function function, Visitor& visitor,
                                         std::integer_sequence<int, kIndex...> /*all*/) {
  (void)((function == static_cast<Function>(kIndex) &&
          (visitor(std::integral_constant<Function, static_cast<Function>(kIndex)>()), true)) ||
         ...);
}

// Calls `visitor` with `function` as a compile-time constant.
template <class Visitor>
HEADRACE_HOST_DEVICE void visit_function(Function function, Visitor visitor) {
  visit_function(function, visitor, std::make_integer_sequence<int, kNumFunctions>());
}

// Calls `visitor(T{})` with the type that stores `dtype`; bool is stored as a byte.
template <class Visitor>
HEADRACE_HOST_DEVICE void visit_stored(DType dtype, Visitor visitor) {
  visit_element(dtype == DType::kBool ? DType::kUint8 : dtype, [&]<class T>(T value) {
    if constexpr (!std::is_same_v<T, bool>) visitor(value);
  });
}

// Truncates. CPUs have no vector division of integers, but doubles are exact for those of int32.
template <class T>
HEADRACE_HOST_DEVICE T quotient(T a, T b) {
#ifndef __CUDA_ARCH__
  if constexpr (sizeof(T) < 4 || std::is_same_v<T, int32_t>) {
    return static_cast<T>(static_cast<int32_t>(static_cast<double>(a) / b));
  }
#endif
  return a / b;
}

// Integers wrap. Dividing by zero gives zero, as in NumPy.
template <Function kFunction, class T>
HEADRACE_HOST_DEVICE T apply_to_integers(T a, T b) {
  using enum Function;
  using Bits = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
  constexpr Bits kWidth = 8 * sizeof(T);
  const Bits x = widen<Bits>(a), y = widen<Bits>(b);
  bool a_is_negative = false, b_is_negative = false;
  if constexpr (std::is_signed_v<T>) a_is_negative = a < 0, b_is_negative = b < 0;
  [[maybe_unused]] const bool by_minus_one = b_is_negative && y == ~Bits{0};

  Bits result = 0;
  if constexpr (kFunction == kMinus) result = 0 - x;
  if constexpr (kFunction == kAbs) result = a_is_negative ? 0 - x : x;
  if constexpr (kFunction == kAdd) result = x + y;
  if constexpr (kFunction == kSub) result = x - y;
  if constexpr (kFunction == kMul) result = x * y;
  if constexpr (kFunction == kBitNot) result = ~x;
  if constexpr (kFunction == kLogicalNot) result = a == 0;
  if constexpr (kFunction == kBitAnd) result = x & y;
  if constexpr (kFunction == kBitOr) result = x | y;
  if constexpr (kFunction == kBitXor) result = x ^ y;
  if constexpr (kFunction == kShiftLeft) result = y < kWidth ? x << y : 0;
  if constexpr (kFunction == kShiftRight) result = y < kWidth ? a >> y : 0 - Bits{a_is_negative};
  if constexpr (kFunction == kDiv || kFunction == kMod || kFunction == kRem) {
    const Bits whole = widen<Bits>(quotient(a, b == 0 || by_minus_one ? T{1} : b));
    const Bits ratio = by_minus_one ? 0 - whole : whole, rest = x - ratio * y;
    const Bits modulus = rest != 0 && a_is_negative != b_is_negative ? rest + y : rest;
    result = b == 0 ? 0 : kFunction == kDiv ? ratio : kFunction == kRem ? rest : modulus;
  }
  if constexpr (kFunction == kPow) {
    // A negative power truncates to zero, unless the base is 1 or -1.
    result = !b_is_negative || a == 1 || (a_is_negative && x == ~Bits{0});
    for (Bits base = x, rest = b_is_negative ? y & 1 : y; rest != 0; rest >>= 1, base *= base) {
      if (rest & 1) result *= base;
    }
  }
  return static_cast<T>(result);
}

template <Function kFunction, class T>
HEADRACE_HOST_DEVICE T apply_to_floats(T a, [[maybe_unused]] T b) {
  using enum Function;
  if constexpr (kFunction == kMinus) return -a;
  if constexpr (kFunction == kAbs || kFunction == kFabs) return std::fabs(a);
  if constexpr (kFunction == kAdd) return a + b;
  if constexpr (kFunction == kSub) return a - b;
  if constexpr (kFunction == kMul) return a * b;
  if constexpr (kFunction == kDiv || kFunction == kFdiv) return a / b;
  if constexpr (kFunction == kPow || kFunction == kFpow) return std::pow(a, b);
  if constexpr (kFunction == kFloor) return std::floor(a);
  if constexpr (kFunction == kCeil) return std::ceil(a);
  if constexpr (kFunction == kSqrt) return std::sqrt(a);
  if constexpr (kFunction == kRsqrt) return 1 / std::sqrt(a);
  if constexpr (kFunction == kCbrt) return std::cbrt(a);
  if constexpr (kFunction == kExp) return std::exp(a);
  if constexpr (kFunction == kLog) return std::log(a);
  if constexpr (kFunction == kLog2) return std::log2(a);
  if constexpr (kFunction == kLog10) return std::log10(a);
  if constexpr (kFunction == kSin) return std::sin(a);
  if constexpr (kFunction == kCos) return std::cos(a);
  if constexpr (kFunction == kTan) return std::tan(a);
  if constexpr (kFunction == kAsin) return std::asin(a);
  if constexpr (kFunction == kAcos) return std::acos(a);
  if constexpr (kFunction == kAtan) return std::atan(a);
  if constexpr (kFunction == kAtan2) return std::atan2(a, b);
  if constexpr (kFunction == kSinh) return std::sinh(a);
  if constexpr (kFunction == kCosh) return std::cosh(a);
  if constexpr (kFunction == kTanh) return std::tanh(a);
  if constexpr (kFunction == kAsinh) return std::asinh(a);
  if constexpr (kFunction == kAcosh) return std::acosh(a);
  if constexpr (kFunction == kAtanh) return std::atanh(a);
  if constexpr (kFunction == kRem) return std::fmod(a, b);
  if constexpr (kFunction == kMod) {
    const T rest = std::fmod(a, b);
    return rest == 0 ? std::copysign(rest, b) : (rest < 0) != (b < 0) ? rest + b : rest;
  }
}

// Operands past the function's arity are ignored.
template <Function kFunction, class T>
HEADRACE_HOST_DEVICE auto apply(T a, [[maybe_unused]] T b, [[maybe_unused]] T c) {
  using enum Function;
  if constexpr (kFamily<kFunction> == Family::kComparison) {
    if constexpr (kFunction == kEq) return uint8_t{a == b};
    if constexpr (kFunction == kNeq) return uint8_t{a != b};
    if constexpr (kFunction == kLt) return uint8_t{a < b};
    if constexpr (kFunction == kLeq) return uint8_t{a <= b};
    if constexpr (kFunction == kGt) return uint8_t{a > b};
    if constexpr (kFunction == kGeq) return uint8_t{a >= b};
  } else if constexpr (kFunction == kPlus) {
    return a;
  } else if constexpr (kFunction == kMin) {
    return a < b ? a : b;
  } else if constexpr (kFunction == kMax) {
    return a > b ? a : b;
  } else if constexpr (kFunction == kClamp) {
    const T raised = a < b ? b : a;
    return raised > c ? c : raised;
  } else if constexpr (std::is_floating_point_v<T>) {
    return apply_to_floats<kFunction>(a, b);
  } else {
    return apply_to_integers<kFunction>(a, b);
  }
}

}  // namespace headrace::kernels::arithmetic
