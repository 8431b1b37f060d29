// Element types. The numbers are DALI's, since saved pipelines and C clients carry them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "core/error.h"
#include "core/half.h"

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

// Calls `visitor(T{})` with the C++ type that `dtype` stands for.
template <class Visitor>
decltype(auto) visit_dtype(DType dtype, Visitor&& visitor) {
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
    case DType::kBool: return visitor(bool{});
    case DType::kNone: break;
  }
  throw Error(ErrorKind::kType, "the data has no element type");
}

}  // namespace headrace

HEADRACE_FORMAT_AS_TEXT(headrace::DType);
