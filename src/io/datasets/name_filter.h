// Picks file or folder names with shell patterns such as "*.jpg".
#pragma once

#include <string>
#include <vector>

namespace headrace::io {

class NameFilter {
 public:
  NameFilter(std::vector<std::string> patterns, bool case_sensitive);

  // Whether any pattern matches the whole name.
  bool matches(const std::string& name) const;

  // For messages: "*.jpg, *.png".
  const std::string& text() const { return text_; }

 private:
  std::vector<std::string> suffixes_;  // the usual case, "*.jpg", is too common for fnmatch's pace
  std::vector<std::string> patterns_;
  std::string text_;
  bool case_sensitive_;
};

}  // namespace headrace::io
