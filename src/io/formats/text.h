// Letters and encodings, whatever the locale.
#pragma once

#include <string_view>

#include "core/error.h"

namespace headrace::io {

constexpr char ascii_lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

// The size of the UTF-8 byte order mark that `text` starts with, or 0. Throws for any other mark.
inline size_t byte_order_mark_size(std::string_view text) {
  constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
  require(!text.starts_with("\xFF\xFE") && !text.starts_with("\xFE\xFF"),
          "the text is in UTF-16 or UTF-32; save it as UTF-8");
  return text.starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0;
}

}  // namespace headrace::io
