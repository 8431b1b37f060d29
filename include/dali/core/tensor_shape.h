// The shapes of one sample and of a batch.
#pragma once

#include <algorithm>
#include <array>
#include <initializer_list>
#include <utility>
#include <vector>

#include "dali/core/small_vector.h"
#include "dali/glue/sample_shape.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

// All samples have the same number of axes.
template <int kStaticRank = DynamicDimensions>
struct TensorListShape {
  TensorListShape() = default;

  // Extents start at 0.
  explicit TensorListShape(int samples) { resize(samples); }
  explicit TensorListShape(int samples, int rank) { resize(samples, rank); }

  TensorListShape(const std::vector<TensorShape<kStaticRank>>& samples) { assign(samples); }
  TensorListShape(std::initializer_list<std::vector<int64_t>> samples) { assign(samples); }

  template <class Shape, class = glue::IfExtents<const Shape>>
  TensorListShape(const std::vector<Shape>& samples) {
    assign(samples);
  }

  TensorListShape(std::vector<int64_t> extents, int samples, int rank) {
    resize(samples, rank);
    if (extents.size() != shapes.size()) {
      glue::fail("%zu extents do not make %d shapes of %d axes", extents.size(), samples, rank);
    }
    shapes = std::move(extents);
  }

  template <int kOther>
  TensorListShape(const TensorListShape<kOther>& other)
      : TensorListShape(other.shapes, other.num_samples(), other.sample_dim()) {}

  template <class Shape>
  static TensorListShape make_uniform(int samples, const Shape& shape) {
    const TensorShape<kStaticRank> each = shape;
    TensorListShape list(samples, each.size());
    for (int i = 0; i < samples; i++) list.set_tensor_shape(i, each);
    return list;
  }

  int num_samples() const { return nsamples; }
  int size() const { return nsamples; }
  bool empty() const { return nsamples == 0; }
  int sample_dim() const { return ndim; }
  int64_t* data() { return shapes.data(); }

  span<int64_t> tensor_shape_span(int64_t sample) { return {data() + start_of(sample), ndim}; }
  span<const int64_t> tensor_shape_span(int64_t sample) const {
    return {shapes.data() + start_of(sample), ndim};
  }

  template <int kRank = kStaticRank>
  TensorShape<kRank> tensor_shape(int64_t sample) const {
    return tensor_shape_span(sample);
  }
  TensorShape<kStaticRank> operator[](int64_t sample) const { return tensor_shape(sample); }

  int64_t tensor_size(int64_t sample) const { return volume(tensor_shape_span(sample)); }
  int64_t num_elements() const {
    int64_t total = 0;
    for (int i = 0; i < nsamples; i++) total += tensor_size(i);
    return total;
  }

  void set_tensor_shape(int64_t sample, const TensorShape<kStaticRank>& shape) {
    glue::check_rank(shape.size(), ndim, ndim);
    std::copy(shape.begin(), shape.end(), tensor_shape_span(sample).begin());
  }

  void resize(int samples) { resize(samples, ndim); }
  void resize(int samples, int rank) {
    glue::check_rank(rank, kStaticRank < 0 ? 0 : kStaticRank,
                     kStaticRank < 0 ? glue::kMaxRank : kStaticRank);
    if (samples < 0) glue::fail("a batch cannot have %d samples", samples);
    shapes.resize(static_cast<size_t>(samples) * rank);
    nsamples = samples;
    ndim = rank;
  }

  void append(const TensorListShape& more) {
    const int before = nsamples, added = more.nsamples;
    if (added > 0) resize(before + added, empty() ? more.ndim : ndim);
    for (int i = 0; i < added; i++) set_tensor_shape(before + i, more[i]);
  }

  // The outer or the inner axes of every sample.
  TensorListShape<> first(int count) const { return axes(0, count); }
  TensorListShape<> last(int count) const { return axes(ndim - count, count); }
  template <int kCount>
  TensorListShape<kCount> first() const {
    return first(kCount);
  }
  template <int kCount>
  TensorListShape<kCount> last() const {
    return last(kCount);
  }
  template <int kRank>
  TensorListShape<kRank> to_static() const {
    return *this;
  }

  std::vector<int64_t> shapes;  // sample after sample
  int nsamples = 0;
  int ndim = kStaticRank < 0 ? 0 : kStaticRank;

 private:
  int64_t start_of(int64_t sample) const {
    glue::check_index(sample, nsamples, "sample");
    return sample * ndim;
  }

  template <class Samples>
  void assign(const Samples& samples) {
    if (samples.size() == 0) return;
    resize(static_cast<int>(samples.size()), TensorShape<kStaticRank>(*samples.begin()).size());
    int64_t next = 0;
    for (const auto& shape : samples) set_tensor_shape(next++, shape);
  }

  TensorListShape<> axes(int start, int count) const {
    glue::check_rank(count, 0, ndim);
    TensorListShape<> part(nsamples, count);
    for (int i = 0; i < nsamples; i++) {
      std::copy_n(tensor_shape_span(i).begin() + start, count, part.tensor_shape_span(i).begin());
    }
    return part;
  }
};

template <int kLeft, int kRight>
bool operator==(const TensorListShape<kLeft>& left, const TensorListShape<kRight>& right) {
  return left.num_samples() == right.num_samples() && left.sample_dim() == right.sample_dim() &&
         left.shapes == right.shapes;
}

template <int kLeft, int kRight>
bool operator!=(const TensorListShape<kLeft>& left, const TensorListShape<kRight>& right) {
  return !(left == right);
}

template <int ndim>
bool is_uniform(const TensorListShape<ndim>& list) {
  return list.empty() || std::equal(list.shapes.begin() + list.sample_dim(), list.shapes.end(),
                                    list.shapes.begin());
}

namespace glue {

template <class Shape>
constexpr int kRankOf = DynamicDimensions;
template <int ndim>
inline constexpr int kRankOf<TensorShape<ndim>> = ndim;
template <class T, size_t N>
inline constexpr int kRankOf<std::array<T, N>> = N;

}  // namespace glue

template <int ndim = InferDimensions, class Shape>
auto uniform_list_shape(int samples, const Shape& shape) {
  constexpr int kRank = ndim == InferDimensions ? glue::kRankOf<Shape> : ndim;
  return TensorListShape<kRank>::make_uniform(samples, shape);
}

template <int ndim = DynamicDimensions, class Extent>
TensorListShape<ndim> uniform_list_shape(int samples, std::initializer_list<Extent> shape) {
  return TensorListShape<ndim>::make_uniform(samples, shape);
}

// For `{}`, and for extents of different types.
template <int ndim = DynamicDimensions>
TensorListShape<ndim> uniform_list_shape(int samples, const TensorShape<>& shape) {
  return TensorListShape<ndim>::make_uniform(samples, shape);
}

template <int kTo, int kFrom>
TensorListShape<kTo> convert_dim(const TensorListShape<kFrom>& list) {
  return list;
}

template <int ndim>
std::ostream& operator<<(std::ostream& out, const TensorListShape<ndim>& list) {
  out << '{';
  for (int i = 0; i < list.num_samples(); i++) out << (i == 0 ? "" : ", ") << list[i];
  return out << '}';
}

template <int ndim>
std::string to_string(const TensorListShape<ndim>& list) {
  return make_string(list);
}

}  // namespace HEADRACE_HEADERS
}  // namespace dali
