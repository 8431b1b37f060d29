#include "plugin/boundary.h"

#include <array>
#include <new>
#include <string>
#include <utility>

namespace headrace::plugin {
namespace {

// By status.
constexpr std::array kErrorKinds{
    ErrorKind::kFailure,     ErrorKind::kFailure,  ErrorKind::kValue, ErrorKind::kOutOfRange,
    ErrorKind::kOutOfMemory, ErrorKind::kNotFound, ErrorKind::kIo};

thread_local HeadraceStatus last_status = HEADRACE_FAILED;
thread_local std::string last_message;

}  // namespace

HeadraceStatus set_last_error(HeadraceStatus status, const char* message) noexcept {
  try {
    last_message = read_text(message);
  } catch (const std::bad_alloc&) {
    last_message.clear();
  }
  return last_status = status;
}

HeadraceStatus set_last_error(const std::exception_ptr& exception) noexcept {
  const Error error = Error::from(exception);
  const auto* kind =
      std::find(kErrorKinds.begin() + HEADRACE_FAILED, kErrorKinds.end(), error.kind());
  const auto status = static_cast<HeadraceStatus>(kind - kErrorKinds.begin());
  return set_last_error(kind == kErrorKinds.end() ? HeadraceStatus{HEADRACE_FAILED} : status,
                        error.what());
}

const char* last_error_message() noexcept { return last_message.c_str(); }

Error take_last_error() {
  const bool is_known = last_status >= 0 && last_status < std::ssize(kErrorKinds);
  const std::string message = std::exchange(last_message, {});
  return {is_known ? kErrorKinds[last_status] : ErrorKind::kFailure,
          message.empty() ? "the plugin failed, and did not say why" : message};
}

void clear_last_error() { last_message.clear(); }

void throw_status(HeadraceStatus status) {
  last_status = status;
  throw take_last_error();
}

}  // namespace headrace::plugin
