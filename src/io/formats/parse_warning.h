// What a parser found odd, though it could go on.
#pragma once

#include <fmt/core.h>

#include <string>

namespace headrace::io {

// Keeps only the first note, since one cause tends to show in every record.
class ParseWarning {
 public:
  template <class... Args>
  void note(fmt::format_string<Args...> format, Args&&... args) {
    if (text_.empty()) text_ = fmt::vformat(format, fmt::make_format_args(args...));
  }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

}  // namespace headrace::io
