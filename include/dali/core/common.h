// The enums, aliases and macros that all operators share.
#pragma once

#include <array>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include "dali/core/api_helper.h"
#include "dali/core/format.h"
#include "dali/core/int_literals.h"
#include "dali/glue/config.h"

#define DISABLE_COPY_MOVE_ASSIGN(Class)    \
  Class(const Class&) = delete;            \
  Class(Class&&) = delete;                 \
  Class& operator=(const Class&) = delete; \
  Class& operator=(Class&&) = delete

#define DEFAULT_COPY_MOVE_ASSIGN(Class)     \
  Class(const Class&) = default;            \
  Class(Class&&) = default;                 \
  Class& operator=(const Class&) = default; \
  Class& operator=(Class&&) = default

#define ANONYMIZE_VARIABLE(name) HEADRACE_JOIN(name, __LINE__)

// Streams for debugging. LOG_LINE prints only if DALI_DEBUG is nonzero.
#if defined(DALI_DEBUG) && DALI_DEBUG
#define LOG_LINE ERROR_LOG
#else
#define LOG_LINE \
  while (false) ERROR_LOG
#endif
#define ERROR_LOG std::cerr << __FILE__ << ':' << __LINE__ << ": "

namespace dali {
inline namespace HEADRACE_HEADERS {

using std::array;
using std::cout;
using std::endl;
using std::shared_ptr;
using std::string;
using std::to_string;
using std::unique_ptr;
using std::vector;

using Index = int64_t;

// Spellings of earlier releases of DALI.
using int8 = int8_t;
using int16 = int16_t;
using int32 = int32_t;
using int64 = int64_t;
using uint8 = uint8_t;
using uint16 = uint16_t;
using uint32 = uint32_t;
using uint64 = uint64_t;

constexpr int CPU_ONLY_DEVICE_ID = -99999;

enum class OpType { GPU, CPU, MIXED, COUNT };
enum class StorageDevice { CPU, GPU, COUNT };

enum DALIImageType { DALI_RGB, DALI_BGR, DALI_GRAY, DALI_YCbCr, DALI_ANY_DATA };

enum DALIInterpType {
  DALI_INTERP_NN,
  DALI_INTERP_LINEAR,
  DALI_INTERP_CUBIC,
  DALI_INTERP_LANCZOS3,
  DALI_INTERP_TRIANGULAR,
  DALI_INTERP_GAUSSIAN
};

struct DALISize {
  int width, height;
};

constexpr bool IsColor(DALIImageType type) { return type != DALI_GRAY && type != DALI_ANY_DATA; }

constexpr int NumberOfChannels(DALIImageType type, int of_any_data = -1) {
  return type == DALI_ANY_DATA ? of_any_data : type == DALI_GRAY ? 1 : 3;
}

namespace glue {

template <size_t kCount>
const char* name_of(int number, const char* const (&names)[kCount]) {
  return number >= 0 && static_cast<size_t>(number) < kCount ? names[number] : "<unknown>";
}

}  // namespace glue

inline string to_string(bool value) { return value ? "True" : "False"; }
inline string to_string(OpType type) {
  return glue::name_of(static_cast<int>(type), {"gpu", "cpu", "mixed"});
}
inline string to_string(StorageDevice device) {
  return glue::name_of(static_cast<int>(device), {"cpu", "gpu"});
}
inline string to_string(DALIImageType type) {
  return glue::name_of(type, {"RGB", "BGR", "GRAY", "YCbCr", "ANY_DATA"});
}
inline string to_string(DALIInterpType type) {
  return glue::name_of(type, {"INTERP_NN", "INTERP_LINEAR", "INTERP_CUBIC", "INTERP_LANCZOS3",
                              "INTERP_TRIANGULAR", "INTERP_GAUSSIAN"});
}

template <class Text>
auto to_string(const Text& text) -> decltype(string(text)) {
  return string(text);
}

template <class T>
string to_string(const vector<T>& items) {
  return make_string('[', items, ']');
}

inline std::ostream& operator<<(std::ostream& out, OpType type) { return out << to_string(type); }
inline std::ostream& operator<<(std::ostream& out, StorageDevice device) {
  return out << to_string(device);
}

// Leaves out empty pieces.
inline vector<string> string_split(const string& text, char delimiter) {
  vector<string> pieces;
  for (size_t start = 0; (start = text.find_first_not_of(delimiter, start)) != string::npos;) {
    pieces.push_back(text.substr(start, text.find(delimiter, start) - start));
    start += pieces.back().size();
  }
  return pieces;
}

}  // namespace HEADRACE_HEADERS
}  // namespace dali
