// The extents of one sample, and boxes inside it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

#include "core/error.h"

namespace headrace {

constexpr int kMaxRank = 8;

// One number per axis: extents, a position or strides. Never allocates.
class Shape {
 public:
  Shape() = default;
  Shape(std::initializer_list<int64_t> extents)
      : Shape(std::span(extents.begin(), extents.size())) {}
  explicit Shape(std::span<const int64_t> extents) {
    for (const int64_t extent : extents) push_back(extent);
  }
  static Shape filled(int rank, int64_t value) {
    Shape shape;
    while (shape.rank() < rank) shape.push_back(value);
    return shape;
  }

  int rank() const { return rank_; }
  int64_t& operator[](int axis) { return extents_[axis]; }
  int64_t operator[](int axis) const { return extents_[axis]; }
  const int64_t* begin() const { return extents_.data(); }
  const int64_t* end() const { return begin() + rank_; }

  void push_back(int64_t extent) {
    if (rank_ == kMaxRank) too_many_axes();
    extents_[rank_++] = extent;
  }

  int64_t volume() const {
    int64_t product = 1;
    for (const int64_t extent : *this) product *= extent;
    return product;
  }

  // In elements, for packed row-major data.
  Shape strides() const {
    Shape result = filled(rank_, 1);
    for (int axis = rank_ - 1; axis > 0; axis--) result[axis - 1] = result[axis] * extents_[axis];
    return result;
  }

  bool operator==(const Shape& other) const {
    return std::equal(begin(), end(), other.begin(), other.end());
  }

 private:
  [[noreturn]] static void too_many_axes();

  std::array<int64_t, kMaxRank> extents_{};
  int rank_ = 0;
};

struct Box {
  Shape start, extent;
};

// "375x500x3", or "scalar".
std::string to_string(const Shape& shape);

}  // namespace headrace

HEADRACE_FORMAT_AS_TEXT(headrace::Shape);
