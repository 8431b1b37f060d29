// Integer literals of a given width, such as 1_i64.
#pragma once

#include <type_traits>

#include "dali/core/host_dev.h"
#include "dali/glue/config.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

using std::size_t;
using ssize_t = std::make_signed_t<size_t>;

namespace literal {

#define HEADRACE_LITERAL(Type, function)                            \
  DALI_HOST_DEV constexpr Type function(unsigned long long value) { \
    return static_cast<Type>(value);                                \
  }
HEADRACE_LITERAL(ssize_t, operator""_z)
HEADRACE_LITERAL(size_t, operator""_uz)
HEADRACE_LITERAL(size_t, operator""_zu)
HEADRACE_LITERAL(int8_t, operator""_i8)
HEADRACE_LITERAL(int16_t, operator""_i16)
HEADRACE_LITERAL(int32_t, operator""_i32)
HEADRACE_LITERAL(int64_t, operator""_i64)
HEADRACE_LITERAL(uint8_t, operator""_u8)
HEADRACE_LITERAL(uint16_t, operator""_u16)
HEADRACE_LITERAL(uint32_t, operator""_u32)
HEADRACE_LITERAL(uint64_t, operator""_u64)
#undef HEADRACE_LITERAL

}  // namespace literal

using namespace literal;

}  // namespace HEADRACE_HEADERS
}  // namespace dali
