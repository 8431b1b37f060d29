// The one exception type that Headrace throws, and short ways to throw it.
#pragma once

#include <fmt/core.h>

#include <exception>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

namespace headrace {

// What went wrong, for the doors that turn errors into Python classes or C result codes.
enum class ErrorKind {
  kFailure,      // the request cannot be met: a damaged file, a window that does not fit
  kValue,        // an argument has the right type and a bad value
  kType,         // an argument has the wrong type
  kKey,          // no argument, input or operator has that name
  kOutOfRange,   // an index is past the end, or an input has run dry
  kNotFound,     // no such file
  kIo,           // the file is there but cannot be read
  kOutOfMemory,  // host or GPU
  kCuda,         // no driver, no such device, or a failed CUDA call
  kInternal,     // a bug in Headrace
  kSystem,       // the system cannot serve a read now, which is no fault of the file
};

// With control characters spelt out, since a file's name could else drive the terminal.
std::string printable(std::string_view text);

// No std::runtime_error: in a release the library and the Python module each have their own
// libstdc++, and one would free the other's shared empty message.
class Error : public std::exception {
 public:
  Error(ErrorKind kind, const std::string& message)
      : message_(std::make_shared<std::string>(printable(message))), kind_(kind) {}

  // Any exception as an Error, with the kind that suits its type.
  static Error from(const std::exception_ptr& exception);

  const char* what() const noexcept override { return message_->c_str(); }
  ErrorKind kind() const { return kind_; }

 private:
  std::shared_ptr<const std::string> message_;  // so that copying cannot throw
  ErrorKind kind_;
};

[[noreturn]] void throw_error(ErrorKind kind, fmt::string_view format, fmt::format_args args);

// Messages start in lower case and say what was asked and what was found. The executor adds the
// operator, the sample's file and the user's Python line.
template <class... Args>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args) {
  throw_error(kind, format, fmt::make_format_args(args...));
}

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw_error(ErrorKind::kFailure, format, fmt::make_format_args(args...));
}

// The arguments are evaluated either way but formatted only on failure.
template <class... Args>
void require(bool holds, fmt::format_string<Args...> format, Args&&... args) {
  if (!holds) [[unlikely]] {
    throw_error(ErrorKind::kFailure, format, fmt::make_format_args(args...));
  }
}

// Lets messages take, as a plain "{}", any type that has a `to_string` in this namespace.
template <class T>
struct FormatAsText {
  constexpr auto parse(fmt::format_parse_context& context) { return context.begin(); }
  auto format(const T& value, fmt::format_context& context) const {
    auto out = context.out();
    for (const char letter : to_string(value)) *out++ = letter;
    return out;
  }
};

}  // namespace headrace

#define HEADRACE_FORMAT_AS_TEXT(Type) \
  template <>                         \
  struct fmt::formatter<Type> : headrace::FormatAsText<Type> {}
