// Errors, enums and plugins.
#pragma once

#if __cplusplus < 202002L
#error "headrace.hpp needs C++20 or later"
#endif

#include <concepts>
#include <cstdint>
#include <stdexcept>
#include <string>

#include "dali/dali_cpp_wrappers.h"
#include "headrace/headrace.h"

// The inline namespace keeps these names apart from the library's own. What is in `detail` may
// change in any release.
namespace headrace {
inline namespace cpp_1 {

// All that this API throws, but for std::bad_alloc.
class Error : public std::runtime_error {
 public:
  Error(daliResult_t code, const std::string& message) : std::runtime_error(message), code_(code) {}
  daliResult_t code() const noexcept { return code_; }

 private:
  daliResult_t code_;
};

// Where data is, or where an operator runs. A mixed operator reads host memory and writes the
// GPU's.
enum class Device { cpu = DALI_BACKEND_CPU, gpu = DALI_BACKEND_GPU, mixed = DALI_BACKEND_MIXED };

enum class DType {
  uint8 = DALI_UINT8,
  uint16,
  uint32,
  uint64,
  int8,
  int16,
  int32,
  int64,
  float16,
  float32,
  float64,
  boolean
};

enum class ImageType { rgb, bgr, gray, ycbcr, any };
enum class Interpolation { nearest, linear, cubic, lanczos3, triangular, gaussian };

template <class T>
concept Number = std::integral<T> || std::same_as<T, float> || std::same_as<T, double>;

// A plain `char` is a byte of a file or a text, and so uint8.
template <Number T>
inline constexpr DType dtype_of = [] {
  if (std::same_as<T, bool>) return DType::boolean;
  if (std::floating_point<T>) return sizeof(T) == 4 ? DType::float32 : DType::float64;
  const bool is_signed = std::signed_integral<T> && !std::same_as<T, char>;
  return DType((is_signed ? DALI_INT8 : DALI_UINT8) + __builtin_ctz(sizeof(T)));
}();

inline const char* to_string(DType dtype) { return daliDataTypeName(daliDataType_t(dtype)); }

namespace detail {

inline daliResult_t check(daliResult_t result) {
  if (result < 0) throw Error(result, daliGetLastErrorMessage());
  return result;
}

[[noreturn]] inline void refuse(const std::string& message) {
  throw Error(DALI_ERROR_INVALID_ARGUMENT, message);
}

// Calls a C function whose result goes to its second parameter.
template <class Handle, class Result, class... Parameters, class... Rest>
Result get(daliResult_t (*function)(Handle, Result*, Parameters...),
           std::type_identity_t<Handle> handle, Rest... rest) {
  Result result{};
  check(function(handle, &result, rest...));
  return result;
}

inline daliStorageDevice_t storage(Device device) {
  return device == Device::cpu ? DALI_STORAGE_CPU : DALI_STORAGE_GPU;
}

// C would take such a text as ending there, and so perhaps open another file.
inline const char* c_text(const std::string& text) {
  if (text.find('\0') != std::string::npos)
    refuse("the text \"" + std::string(text.c_str()) + "\" goes on after a NUL");
  return text.c_str();
}

}  // namespace detail

// Adds a plugin's operators, for `call`. A plugin that is linked to the program needs no loading.
inline void load_plugin(const std::string& path) {
  detail::check(headraceLoadLibrary(detail::c_text(path), false, false));
}

}  // namespace cpp_1
}  // namespace headrace
