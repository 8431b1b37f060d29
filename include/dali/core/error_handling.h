// How an operator fails and warns. Headrace adds the operator's name and the user's Python line.
#pragma once

#include <atomic>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <string>

#include "dali/core/common.h"
#include "dali/core/format.h"
#include "dali/glue/host_table.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

class DALIException : public std::runtime_error {
 public:
  explicit DALIException(const std::string& message, const std::string& file_and_line = "")
      : std::runtime_error(message), where_(file_and_line) {}

  const std::string& GetFileAndLine() const { return where_; }

 private:
  std::string where_;
};

struct unsupported_exception : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct invalid_key : std::out_of_range {
  using std::out_of_range::out_of_range;
};

namespace glue {

// Takes printf's format, since streams would be slow to compile in every plugin.
[[noreturn]] __attribute__((noinline, cold, format(printf, 1, 2))) inline void fail(
    const char* format, ...) {
  char message[1024];
  va_list values;
  va_start(values, format);
  std::vsnprintf(message, sizeof message, format, values);
  va_end(values);
  throw DALIException(message);
}

inline const char* without_folders(const char* path) {
  const char* slash = std::strrchr(path, '/');
  return slash == nullptr ? path : slash + 1;
}

[[noreturn]] __attribute__((noinline, cold)) inline void fail_at(const char* where,
                                                                 const char* condition,
                                                                 std::string message) {
  message.append(message.empty() ? "a check failed [" : " [").append(without_folders(where));
  if (condition != nullptr) message.append(": needs ").append(condition);
  throw DALIException(message.append("]"), where);
}

inline void warn(const std::string& message) {
  if (host_table != nullptr) return host_table->warn(message.c_str());
  std::fprintf(stderr, "%s\n", message.c_str());
}

inline void check_index(int64_t index, size_t count, const char* what) {
  if (static_cast<size_t>(index) >= count) {
    fail("there is no %s %lld; there are %zu", what, static_cast<long long>(index), count);
  }
}

}  // namespace glue

}  // namespace HEADRACE_HEADERS
}  // namespace dali

#define HEADRACE_QUOTE_(text) #text
#define DALI_STR(text) HEADRACE_QUOTE_(text)
#define FILE_AND_LINE __FILE__ ":" DALI_STR(__LINE__)

// Each takes the parts of a message, as make_string does.
#define DALI_FAIL(...) \
  ::dali::glue::fail_at(FILE_AND_LINE, nullptr, ::dali::make_string(__VA_ARGS__))
#define DALI_MESSAGE(...) ::dali::make_string(FILE_AND_LINE ": ", __VA_ARGS__)
#define DALI_WARN(...) ::dali::glue::warn(::dali::make_string(__VA_ARGS__))
#define DALI_ERROR(...) DALI_WARN(__VA_ARGS__)

#define DALI_WARN_ONCE(...)                                      \
  do {                                                           \
    static std::atomic<bool> headrace_warned{false};             \
    if (!headrace_warned.exchange(true)) DALI_WARN(__VA_ARGS__); \
  } while (false)

// Takes a condition, and then perhaps a message, which is built only on failure.
#define DALI_ENFORCE(...) HEADRACE_ENFORCE(__VA_ARGS__, "")
#define HEADRACE_ENFORCE(condition, ...)                                                  \
  do {                                                                                    \
    if (!(condition)) {                                                                   \
      ::dali::glue::fail_at(FILE_AND_LINE, #condition, ::dali::make_string(__VA_ARGS__)); \
    }                                                                                     \
  } while (false)

// `end` is excluded.
#define DALI_ENFORCE_IN_RANGE(value, begin, end)                             \
  DALI_ENFORCE(static_cast<int64_t>(value) >= static_cast<int64_t>(begin) && \
                   static_cast<int64_t>(value) < static_cast<int64_t>(end),  \
               #value " is ", (value), ", and must be at least ", (begin), " and below ", (end))
#define DALI_ENFORCE_VALID_INDEX(index, count) DALI_ENFORCE_IN_RANGE(index, 0, count)
