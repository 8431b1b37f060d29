// The encodings of text files, and excerpts of them for messages.
#pragma once

#include <string>
#include <string_view>

#include "core/error.h"
#include "core/secrets.h"

namespace headrace::io {

// In quotes, and short enough for a message.
inline std::string excerpt(std::string_view whole) {
  constexpr size_t kLength = 120;
  const std::string text = without_secrets(whole);  // a password that is cut short is not found
  return fmt::format("\"{}{}\"", text.substr(0, kLength), text.size() > kLength ? "..." : "");
}

// The size of the UTF-8 byte order mark that `text` starts with, or 0. Throws for any other mark.
inline size_t byte_order_mark_size(std::string_view text) {
  constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
  require(!text.starts_with("\xFF\xFE") && !text.starts_with("\xFE\xFF"),
          "the text is in UTF-16 or UTF-32; save it as UTF-8");
  return text.starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0;
}

// Without its byte order mark. Throws unless it is UTF-8 with no zero byte.
std::string_view checked_utf8(std::string_view text);

}  // namespace headrace::io
