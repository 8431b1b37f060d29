#include "core/error.h"

#include <new>

namespace headrace {

Error Error::from(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorKind::kOutOfMemory, "out of host memory"};
  } catch (const std::invalid_argument& error) {
    return {ErrorKind::kValue, error.what()};
  } catch (const std::out_of_range& error) {
    return {ErrorKind::kOutOfRange, error.what()};
  } catch (const std::exception& error) {
    return {ErrorKind::kFailure, error.what()};
  } catch (...) {
    return {ErrorKind::kInternal, "an exception of unknown type"};
  }
}

void throw_error(ErrorKind kind, fmt::string_view format, fmt::format_args args) {
  throw Error(kind, fmt::vformat(format, args));
}

}  // namespace headrace
