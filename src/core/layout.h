// Names for the axes of a sample, one letter each, such as "HWC". Empty when unknown.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "core/error.h"
#include "core/shape.h"

namespace headrace {

class Layout {
 public:
  Layout() = default;
  Layout(std::string_view letters) {
    if (letters.size() > kMaxRank) {
      fail(ErrorKind::kValue, "layout \"{}\" has more than {} axes", letters, kMaxRank);
    }
    size_ = static_cast<uint8_t>(letters.copy(letters_.data(), kMaxRank));
  }
  Layout(const char* letters) : Layout(std::string_view(letters)) {}

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  char operator[](int axis) const { return letters_[axis]; }
  std::string_view str() const { return {letters_.data(), size_}; }
  const char* c_str() const { return letters_.data(); }

  // The axis with this name, or -1.
  int find(char letter) const { return static_cast<int>(str().find(letter)); }
  bool contains(char letter) const { return find(letter) >= 0; }

  bool operator==(const Layout&) const = default;

 private:
  std::array<char, kMaxRank + 1> letters_{};
  uint8_t size_ = 0;
};

inline std::string_view to_string(const Layout& layout) { return layout.str(); }

}  // namespace headrace

HEADRACE_FORMAT_AS_TEXT(headrace::Layout);
