#include "core/error.h"

#include <new>

#include "core/secrets.h"

namespace headrace {

std::string printable(std::string_view message) {
  const std::string text = without_secrets(message);  // every error and warning passes here
  std::string result;
  for (size_t i = 0; i < text.size(); i++) {
    const auto byte = static_cast<uint8_t>(text[i]);
    const auto next = static_cast<uint8_t>(i + 1 < text.size() ? text[i + 1] : 0);
    if (byte == 0xC2 && next >= 0x80 && next < 0xA0) {
      result += fmt::format("\\x{:02x}", next);
      i++;
    } else if ((byte < ' ' && byte != '\n' && byte != '\t') || byte == 0x7F) {
      result += fmt::format("\\x{:02x}", byte);
    } else {
      result += text[i];
    }
  }
  return result;
}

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
