// Reads and writes elements whose type is known only at run time.
#pragma once

#include <cstdint>
#include <type_traits>

#include "core/convert.h"
#include "core/dtype.h"

namespace headrace::kernels {

// Integers wrap on their way to an integer `Value`.
template <class Value>
__device__ __forceinline__ Value read_element(const void* data, DType dtype, int64_t i) {
  if (dtype == DType::kFloat32) return static_cast<Value>(static_cast<const float*>(data)[i]);
  if (dtype == DType::kUint8 || dtype == DType::kBool) return static_cast<const uint8_t*>(data)[i];
  return visit_element(dtype, [&]<class T>(T) -> Value {
    const T element = static_cast<const T*>(data)[i];
    if constexpr (std::is_same_v<T, Half>) {
      return convert<float>(element);
    } else {
      return element;
    }
  });
}

template <class Value>
__device__ __forceinline__ void write_element(void* data, DType dtype, int64_t i, Value value) {
  const auto write = [&](auto type) {
    static_cast<decltype(type)*>(data)[i] = convert<decltype(type)>(value);
  };
  if (dtype == DType::kFloat32) return write(float{});
  visit_element(dtype, write);
}

// Four elements that move in one access.
template <class T>
struct alignas(4 * sizeof(T)) Four {
  T at[4];
};

// How many elements `address` is past the start of a Four.
template <class T>
__host__ __device__ int past_four(const T* address) {
  return static_cast<int>(reinterpret_cast<uintptr_t>(address) / sizeof(T) % 4);
}

}  // namespace headrace::kernels
