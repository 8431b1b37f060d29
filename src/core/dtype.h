// Element types. The numbers are DALI's, since saved pipelines and C clients carry them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "core/error.h"
#include "core/half.h"
#include "core/portable.h"

namespace headrace {

enum class DType : int32_t {
  kNone = -1,
  kUint8,
  kUint16,
  kUint32,
  kUint64,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kFloat16,
  kFloat32,
  kFloat64,
  kBool,
};

// NumPy's name for the type.
std::string_view to_string(DType dtype);

constexpr bool is_element_type(DType dtype) {
  return dtype >= DType::kUint8 && dtype <= DType::kBool;
}
constexpr bool is_floating(DType dtype) {
  return dtype >= DType::kFloat16 && dtype <= DType::kFloat64;
}
constexpr bool is_integer(DType dtype) { return dtype >= DType::kUint8 && dtype <= DType::kInt64; }

constexpr size_t size_of(DType dtype) {
  constexpr size_t kSizes[] = {1, 2, 4, 8, 1, 2, 4, 8, 2, 4, 8, 1};
  return is_element_type(dtype) ? kSizes[static_cast<int>(dtype)] : 0;
}

// Calls `visitor(T{})` with the C++ type of an element type. The GPU can call it too.
HEADRACE_EITHER_SIDE
template <class Visitor>
HEADRACE_HOST_DEVICE decltype(auto) visit_element(DType dtype, Visitor&& visitor) {
  switch (dtype) {
    case DType::kUint8: return visitor(uint8_t{});
    case DType::kUint16: return visitor(uint16_t{});
    case DType::kUint32: return visitor(uint32_t{});
    case DType::kUint64: return visitor(uint64_t{});
    case DType::kInt8: return visitor(int8_t{});
    case DType::kInt16: return visitor(int16_t{});
    case DType::kInt32: return visitor(int32_t{});
    case DType::kInt64: return visitor(int64_t{});
    case DType::kFloat16: return visitor(Half{});
    case DType::kFloat32: return visitor(float{});
    case DType::kFloat64: return visitor(double{});
    default: return visitor(bool{});
  }
}

// The same for the host, and any `dtype`.
template <class Visitor>
decltype(auto) visit_dtype(DType dtype, Visitor&& visitor) {
  if (!is_element_type(dtype)) throw Error(ErrorKind::kType, "the data has no element type");
  return visit_element(dtype, visitor);
}

template <size_t kBytes>
using UnsignedOfSize = std::conditional_t<
    kBytes == 1, uint8_t,
    std::conditional_t<kBytes == 2, uint16_t, std::conditional_t<kBytes == 4, uint32_t, uint64_t>>>;

// For host code that only moves elements: `T` is the unsigned type of their size.
template <class Visitor>
void visit_size(DType dtype, Visitor visitor) {
  visit_dtype(dtype, [&]<class T>(T) { visitor(UnsignedOfSize<sizeof(T)>{}); });
}

}  // namespace headrace

HEADRACE_FORMAT_AS_TEXT(headrace::DType);
