// The extents of one sample. It never allocates, so kernels can take it by value.
#pragma once

#include <ostream>
#include <string>
#include <type_traits>
#include <vector>

#include "dali/core/error_handling.h"
#include "dali/core/util.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

constexpr int DynamicDimensions = -1;
constexpr int InferDimensions = -2;

namespace glue {

DALI_HOST_DEV inline void check_rank([[maybe_unused]] int rank, [[maybe_unused]] int lowest,
                                     [[maybe_unused]] int highest) {
#ifndef __CUDA_ARCH__
  if (rank >= lowest && rank <= highest) return;
  if (lowest == highest) fail("expected %d axes, got %d", lowest, rank);
  fail("expected from %d to %d axes, got %d", lowest, highest, rank);
#endif
}

constexpr int kMaxRank = 12;

template <class T>
using IfExtents =
    std::enable_if_t<std::is_integral_v<std::decay_t<decltype(*std::begin(std::declval<T&>()))>>>;

// A shape's numbers, which plugins treat as a small vector.
template <int ndim>
struct Extents {
  static constexpr int kCapacity = ndim < 0 ? kMaxRank : ndim;

  DALI_HOST_DEV constexpr int size() const { return ndim < 0 ? rank : ndim; }
  DALI_HOST_DEV constexpr bool empty() const { return size() == 0; }
  DALI_HOST_DEV constexpr int64_t& operator[](int axis) { return items[axis]; }
  DALI_HOST_DEV constexpr const int64_t& operator[](int axis) const { return items[axis]; }
  DALI_HOST_DEV constexpr int64_t* data() { return items; }
  DALI_HOST_DEV constexpr const int64_t* data() const { return items; }
  DALI_HOST_DEV constexpr int64_t* begin() { return items; }
  DALI_HOST_DEV constexpr int64_t* end() { return items + size(); }
  DALI_HOST_DEV constexpr const int64_t* begin() const { return items; }
  DALI_HOST_DEV constexpr const int64_t* end() const { return items + size(); }
  DALI_HOST_DEV constexpr int64_t front() const { return items[0]; }
  DALI_HOST_DEV constexpr int64_t back() const { return items[size() - 1]; }
  std::vector<int64_t> to_vector() const { return {begin(), end()}; }

  void resize(int count, int64_t extent = 0) {
    const int before = size();
    set_rank(count);
    for (int axis = before; axis < count; axis++) items[axis] = extent;
  }
  void push_back(int64_t extent) { resize(size() + 1, extent); }
  void pop_back() { resize(size() - 1); }
  void clear() { resize(0); }

  DALI_HOST_DEV void set_rank(int count) {
    check_rank(count, ndim < 0 ? 0 : ndim, kCapacity);
    rank = count;
  }

  int64_t items[kCapacity > 0 ? kCapacity : 1] = {};
  int rank = 0;
};

}  // namespace glue

template <int ndim = DynamicDimensions>
struct TensorShape {
  using value_type = int64_t;
  using iterator = int64_t*;
  using const_iterator = const int64_t*;
  static constexpr int static_ndim = ndim;

  constexpr TensorShape() = default;

  template <class First, class... Rest,
            class = std::enable_if_t<(std::is_convertible_v<First, int64_t> && ... &&
                                      std::is_convertible_v<Rest, int64_t>)>>
  DALI_HOST_DEV constexpr TensorShape(First first, Rest... rest)
      : shape{{static_cast<int64_t>(first), static_cast<int64_t>(rest)...}, 1 + sizeof...(Rest)} {
    static_assert(ndim < 0 || ndim == 1 + int{sizeof...(Rest)},
                  "the shape has another number of axes");
  }

  DALI_NO_EXEC_CHECK
  template <class Iterator, class = decltype(*std::declval<Iterator>())>
  DALI_HOST_DEV TensorShape(Iterator first, Iterator end) {
    int count = 0;
    for (; first != end; ++first, ++count) {
      if (count < glue::Extents<ndim>::kCapacity) shape.items[count] = *first;
    }
    shape.set_rank(count);
  }

  template <class Extents, class = glue::IfExtents<const Extents>>
  TensorShape(const Extents& extents) : TensorShape(std::begin(extents), std::end(extents)) {}

  template <int kOther>
  DALI_HOST_DEV TensorShape(const TensorShape<kOther>& other)
      : TensorShape(other.begin(), other.end()) {
    static_assert(ndim < 0 || kOther < 0, "the shapes have different numbers of axes");
  }

  static TensorShape filled_shape(int rank, int64_t extent) {
    TensorShape filled;
    filled.shape.set_rank(rank);
    for (int64_t& each : filled) each = extent;
    return filled;
  }
  static TensorShape empty_shape(int rank = ndim) { return filled_shape(rank, 0); }

  DALI_HOST_DEV constexpr int size() const { return shape.size(); }
  DALI_HOST_DEV constexpr int sample_dim() const { return size(); }
  DALI_HOST_DEV constexpr bool empty() const { return size() == 0; }
  DALI_HOST_DEV constexpr int64_t num_elements() const { return volume(begin(), end()); }

  DALI_HOST_DEV constexpr int64_t& operator[](int axis) { return shape.items[axis]; }
  DALI_HOST_DEV constexpr const int64_t& operator[](int axis) const { return shape.items[axis]; }
  DALI_HOST_DEV constexpr int64_t* data() { return shape.items; }
  DALI_HOST_DEV constexpr const int64_t* data() const { return shape.items; }
  DALI_HOST_DEV constexpr int64_t* begin() { return shape.items; }
  DALI_HOST_DEV constexpr int64_t* end() { return shape.items + size(); }
  DALI_HOST_DEV constexpr const int64_t* begin() const { return shape.items; }
  DALI_HOST_DEV constexpr const int64_t* end() const { return shape.items + size(); }
  DALI_HOST_DEV constexpr const int64_t* cbegin() const { return begin(); }
  DALI_HOST_DEV constexpr const int64_t* cend() const { return end(); }

  void resize(int rank) { shape.resize(rank); }

  DALI_HOST_DEV TensorShape<> first(int count) const {
    glue::check_rank(count, 0, size());
    return {begin(), begin() + count};
  }
  DALI_HOST_DEV TensorShape<> last(int count) const {
    glue::check_rank(count, 0, size());
    return {end() - count, end()};
  }
  template <int kCount>
  DALI_HOST_DEV TensorShape<kCount> first() const {
    return first(kCount);
  }
  template <int kCount>
  DALI_HOST_DEV TensorShape<kCount> last() const {
    return last(kCount);
  }
  template <int kRank>
  DALI_HOST_DEV TensorShape<kRank> to_static() const {
    return *this;
  }

  glue::Extents<ndim> shape;
};

template <int kLeft, int kRight>
DALI_HOST_DEV bool operator==(const TensorShape<kLeft>& left, const TensorShape<kRight>& right) {
  return make_span(left) == make_span(right);
}

template <int kLeft, int kRight>
DALI_HOST_DEV bool operator!=(const TensorShape<kLeft>& left, const TensorShape<kRight>& right) {
  return !(left == right);
}

template <int kLeft, int kRight>
auto shape_cat(const TensorShape<kLeft>& left, const TensorShape<kRight>& right) {
  constexpr int kRank = kLeft < 0 || kRight < 0 ? DynamicDimensions : kLeft + kRight;
  auto joined = TensorShape<kRank>::empty_shape(left.size() + right.size());
  for (int axis = 0; axis < joined.size(); axis++) {
    joined[axis] = axis < left.size() ? left[axis] : right[axis - left.size()];
  }
  return joined;
}

template <int ndim>
auto shape_cat(const TensorShape<ndim>& left, int64_t right) {
  return shape_cat(left, TensorShape<1>(right));
}

template <int ndim>
auto shape_cat(int64_t left, const TensorShape<ndim>& right) {
  return shape_cat(TensorShape<1>(left), right);
}

// Merges an axis with the next one.
template <int ndim>
TensorShape<(ndim < 0 ? ndim : ndim - 1)> collapse_dim(const TensorShape<ndim>& shape, int axis) {
  glue::check_index(axis + 1, shape.size(), "axis");
  return shape_cat(shape_cat(shape.first(axis), shape[axis] * shape[axis + 1]),
                   shape.last(shape.size() - axis - 2));
}

template <int kTo, int kFrom>
TensorShape<kTo> convert_dim(const TensorShape<kFrom>& shape) {
  return shape;
}

// "480 x 640 x 3"
template <int ndim>
std::ostream& operator<<(std::ostream& out, const TensorShape<ndim>& shape) {
  return join(out, shape, " x ");
}

template <int ndim>
std::string to_string(const TensorShape<ndim>& shape) {
  return make_string(shape);
}

}  // namespace HEADRACE_HEADERS
}  // namespace dali
