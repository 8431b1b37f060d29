#include "io/formats/text.h"

#include <simdjson.h>

namespace headrace::io {

std::string_view checked_utf8(std::string_view text) {
  text.remove_prefix(byte_order_mark_size(text));
  // UTF-16 without a mark is often valid UTF-8, but for its zeros.
  require(text.find('\0') == std::string_view::npos,
          "found a zero byte, so this is binary, padded or UTF-16, and not UTF-8 text");
  require(text.empty() || simdjson::validate_utf8(text),
          "the bytes are not valid UTF-8; if they are text in another encoding, save it as UTF-8");
  return text;
}

}  // namespace headrace::io
