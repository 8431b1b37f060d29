// Names for the axes of a sample, one letter each, such as "HWC". Empty when unknown.
#pragma once

#include <algorithm>
#include <ostream>
#include <string>
#include <string_view>

#include "dali/core/error_handling.h"
#include "dali/core/small_vector.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

class TensorLayout {
 public:
  using value_type = char;
  static constexpr int max_ndim = 15;

  constexpr TensorLayout() = default;
  constexpr TensorLayout(const char* letters, size_t count) {
    if (count > max_ndim) glue::fail("a layout cannot have more than %d axes", max_ndim);
    for (size_t i = 0; i < count; i++) letters_[i] = letters[i];
    size_ = static_cast<uint8_t>(count);
  }
  constexpr TensorLayout(const char* letters)
      : TensorLayout(letters, std::char_traits<char>::length(letters)) {}
  TensorLayout(const std::string& letters) : TensorLayout(letters.data(), letters.size()) {}

  constexpr int size() const { return size_; }
  constexpr int ndim() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }

  constexpr char& operator[](int axis) { return letters_[axis]; }
  constexpr const char& operator[](int axis) const { return letters_[axis]; }
  constexpr char* begin() { return letters_; }
  constexpr char* end() { return letters_ + size_; }
  constexpr const char* begin() const { return letters_; }
  constexpr const char* end() const { return letters_ + size_; }
  constexpr const char* data() const { return letters_; }
  constexpr const char* c_str() const { return letters_; }
  std::string str() const { return {begin(), end()}; }
  explicit operator std::string() const { return str(); }

  // The axis with this name, or -1.
  constexpr int find(char letter, int from = 0) const {
    return static_cast<int>(text().find(letter, from));
  }
  constexpr bool contains(char letter) const { return find(letter) >= 0; }
  bool is_permutation_of(const TensorLayout& other) const {
    return std::is_permutation(begin(), end(), other.begin(), other.end());
  }

  // A negative count takes the rest.
  TensorLayout sub(int start, int count = -1) const {
    const std::string_view part = text().substr(start, count);
    return {part.data(), part.size()};
  }
  TensorLayout first(int count) const { return sub(0, count); }
  TensorLayout last(int count) const { return sub(size_ - count); }
  TensorLayout skip(char letter) const {
    return contains(letter) ? first(find(letter)) + sub(find(letter) + 1) : *this;
  }
  TensorLayout sample_layout() const { return letters_[0] == 'N' ? sub(1) : *this; }

  void erase(int axis) { *this = first(axis) + sub(axis + 1); }
  void resize(size_t count, char filler = '?') {
    std::string letters = str();
    letters.resize(count, filler);
    *this = letters;
  }

  friend TensorLayout operator+(const TensorLayout& left, const TensorLayout& right) {
    return left.str().append(right.text());
  }
  friend TensorLayout operator+(const TensorLayout& left, char right) { return left.str() + right; }
  friend TensorLayout operator+(char left, const TensorLayout& right) { return left + right.str(); }
  TensorLayout& operator+=(const TensorLayout& more) { return *this = *this + more; }
  TensorLayout& operator+=(char letter) { return *this = *this + letter; }

  friend constexpr bool operator==(const TensorLayout& left, const TensorLayout& right) {
    return left.text() == right.text();
  }
  friend constexpr bool operator!=(const TensorLayout& left, const TensorLayout& right) {
    return left.text() != right.text();
  }
  friend constexpr bool operator<(const TensorLayout& left, const TensorLayout& right) {
    return left.text() < right.text();
  }
  friend std::ostream& operator<<(std::ostream& out, const TensorLayout& layout) {
    return out << layout.text();
  }

 private:
  constexpr std::string_view text() const { return {letters_, size_}; }

  char letters_[max_ndim + 1] = {};
  uint8_t size_ = 0;
};

struct LayoutInfo {
  static bool HasSampleDim(const TensorLayout& layout) { return layout[0] == 'N'; }
  static int DimIndex(const TensorLayout& layout, char letter) { return layout.find(letter); }
};

struct ImageLayoutInfo : LayoutInfo {
  static bool IsSpatialDim(char letter) { return letter == 'D' || letter == 'H' || letter == 'W'; }
  static int NumSpatialDims(const TensorLayout& layout) {
    return static_cast<int>(std::count_if(layout.begin(), layout.end(), IsSpatialDim));
  }
  static bool Is2D(const TensorLayout& layout) { return NumSpatialDims(layout) == 2; }
  static bool Is3D(const TensorLayout& layout) { return NumSpatialDims(layout) == 3; }
  static bool IsImage(const TensorLayout& layout) { return NumSpatialDims(layout) >= 2; }
  static int ChannelDimIndex(const TensorLayout& layout) { return layout.find('C'); }
  static bool HasChannel(const TensorLayout& layout) { return layout.contains('C'); }
  static bool IsChannelFirst(const TensorLayout& layout) {
    return layout.sample_layout()[0] == 'C';
  }
  static bool IsChannelLast(const TensorLayout& layout) {
    return !layout.empty() && layout[layout.size() - 1] == 'C';
  }
};

struct VideoLayoutInfo : ImageLayoutInfo {
  static int FrameDimIndex(const TensorLayout& layout) { return layout.find('F'); }
  static bool HasSequence(const TensorLayout& layout) { return layout.contains('F'); }
  static bool IsSequence(const TensorLayout& layout) { return layout.sample_layout()[0] == 'F'; }
  static bool IsVideo(const TensorLayout& layout) { return IsSequence(layout) && IsImage(layout); }
  static TensorLayout GetFrameLayout(const TensorLayout& layout) { return layout.skip('F'); }
  static bool IsChannelFirst(const TensorLayout& layout) {
    return ImageLayoutInfo::IsChannelFirst(GetFrameLayout(layout));
  }
};

inline SmallVector<int, 6> GetDimIndices(const TensorLayout& layout, const TensorLayout& letters) {
  SmallVector<int, 6> axes;
  for (const char letter : letters) {
    if (!layout.contains(letter)) glue::fail("layout \"%s\" has no %c", layout.c_str(), letter);
    axes.push_back(layout.find(letter));
  }
  return axes;
}

}  // namespace HEADRACE_HEADERS
}  // namespace dali
