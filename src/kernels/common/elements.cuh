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
  switch (dtype) {
    case DType::kUint16: return static_cast<const uint16_t*>(data)[i];
    case DType::kUint32: return static_cast<const uint32_t*>(data)[i];
    case DType::kUint64: return static_cast<const uint64_t*>(data)[i];
    case DType::kInt8: return static_cast<const int8_t*>(data)[i];
    case DType::kInt16: return static_cast<const int16_t*>(data)[i];
    case DType::kInt32: return static_cast<const int32_t*>(data)[i];
    case DType::kInt64: return static_cast<const int64_t*>(data)[i];
    case DType::kFloat16: return convert<float>(static_cast<const Half*>(data)[i]);
    default: return static_cast<const double*>(data)[i];
  }
}

template <class Value>
__device__ __forceinline__ void write_element(void* data, DType dtype, int64_t i, Value value) {
  const auto write = [&](auto type) {
    static_cast<decltype(type)*>(data)[i] = convert<decltype(type)>(value);
  };
  if (dtype == DType::kFloat32) return write(float{});
  switch (dtype) {
    case DType::kUint8: return write(uint8_t{});
    case DType::kUint16: return write(uint16_t{});
    case DType::kUint32: return write(uint32_t{});
    case DType::kUint64: return write(uint64_t{});
    case DType::kInt8: return write(int8_t{});
    case DType::kInt16: return write(int16_t{});
    case DType::kInt32: return write(int32_t{});
    case DType::kInt64: return write(int64_t{});
    case DType::kFloat16: return write(Half{});
    case DType::kFloat64: return write(double{});
    default: return write(bool{});
  }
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
