// Typed pointers with shapes. They own nothing.
#pragma once

#include <type_traits>
#include <utility>
#include <vector>

#include "dali/core/backend_tags.h"
#include "dali/core/tensor_shape.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

// Kernels can take it by value.
template <class Storage, class T, int ndim = DynamicDimensions>
struct TensorView {
  using element_type = T;

  TensorView() = default;
  DALI_HOST_DEV TensorView(T* first, const TensorShape<ndim>& extents)
      : data(first), shape(extents) {}

  template <class U, int kOther, class = std::enable_if_t<std::is_convertible_v<U*, T*>>>
  DALI_HOST_DEV TensorView(const TensorView<Storage, U, kOther>& other)
      : data(other.data), shape(other.shape) {}

  DALI_HOST_DEV int dim() const { return shape.size(); }
  DALI_HOST_DEV int64_t num_elements() const { return shape.num_elements(); }

  // The address of an element. Coordinates that are left out at the end count as 0.
  DALI_NO_EXEC_CHECK
  template <class First, class... Rest>
  DALI_HOST_DEV T* operator()(const First& first, const Rest&... rest) const {
    const TensorShape<> position(first, rest...);
    int64_t offset = 0;
    for (int axis = 0; axis < dim(); axis++) {
      offset = offset * shape[axis] + (axis < position.size() ? position[axis] : 0);
    }
    return data + offset;
  }

  template <int kRank>
  DALI_HOST_DEV TensorView<Storage, T, kRank> to_static() const {
    return *this;
  }

  T* data = nullptr;
  TensorShape<ndim> shape;
};

template <class Storage, class T, int ndim = DynamicDimensions>
struct TensorListView {
  using element_type = T;

  TensorListView() = default;

  // Samples back to back; with a null pointer, samples without memory.
  TensorListView(T* first, TensorListShape<ndim> shapes) : shape(std::move(shapes)) {
    set_contiguous_data(first);
  }
  TensorListView(std::nullptr_t, TensorListShape<ndim> shapes)
      : shape(std::move(shapes)), data(size()) {}
  TensorListView(T* const* samples, TensorListShape<ndim> shapes)
      : shape(std::move(shapes)), data(samples, samples + size()) {}
  TensorListView(std::vector<T*> samples, TensorListShape<ndim> shapes)
      : shape(std::move(shapes)), data(std::move(samples)) {}

  template <class U, int kOther, class = std::enable_if_t<std::is_convertible_v<U*, T*>>>
  TensorListView(const TensorListView<Storage, U, kOther>& other)
      : shape(other.shape), data(other.data.begin(), other.data.end()) {}

  int num_samples() const { return shape.num_samples(); }
  int size() const { return shape.num_samples(); }
  bool empty() const { return shape.empty(); }
  explicit operator bool() const { return !empty(); }
  int sample_dim() const { return shape.sample_dim(); }
  int64_t num_elements() const { return shape.num_elements(); }

  TensorView<Storage, T, ndim> operator[](int sample) const { return tensor_view<ndim>(sample); }

  template <int kRank>
  TensorView<Storage, T, kRank> tensor_view(int sample) const {
    const TensorShape<kRank> extents = tensor_shape<kRank>(sample);
    return {data[sample], extents};
  }

  T* tensor_data(int sample) const { return data.at(sample); }
  T*& tensor_data(int sample) { return data.at(sample); }

  template <int kRank = ndim>
  TensorShape<kRank> tensor_shape(int sample) const {
    return shape.tensor_shape_span(sample);
  }
  span<int64_t> tensor_shape_span(int sample) { return shape.tensor_shape_span(sample); }
  span<const int64_t> tensor_shape_span(int sample) const {
    return shape.tensor_shape_span(sample);
  }

  void resize(int samples) { resize(samples, sample_dim()); }
  void resize(int samples, int rank) {
    shape.resize(samples, rank);
    data.resize(samples);
  }

  void set_contiguous_data(T* first) {
    data.assign(size(), first);
    for (int i = 1; i < size() && first != nullptr; i++) data[i] = end_of(i - 1);
  }

  bool is_contiguous() const {
    int next = 1;
    while (next < size() && data[next] == end_of(next - 1)) next++;
    return next >= size();
  }
  bool is_tensor() const { return is_contiguous() && is_uniform(shape); }

  template <int kRank>
  TensorListView<Storage, T, kRank> to_static() const {
    return *this;
  }

  TensorListShape<ndim> shape;
  std::vector<T*> data;

 private:
  T* end_of(int sample) const { return data[sample] + shape.tensor_size(sample); }
};

template <class Storage, int ndim, class T>
DALI_HOST_DEV TensorView<Storage, T, ndim> make_tensor(T* data, const TensorShape<ndim>& shape) {
  return {data, shape};
}
template <int ndim, class T>
DALI_HOST_DEV auto make_tensor_cpu(T* data, const TensorShape<ndim>& shape) {
  return make_tensor<StorageCPU>(data, shape);
}
template <int ndim, class T>
DALI_HOST_DEV auto make_tensor_gpu(T* data, const TensorShape<ndim>& shape) {
  return make_tensor<StorageGPU>(data, shape);
}

// `data` points to the first sample, or to a pointer for each.
template <class Storage, int ndim, class Data>
auto make_tensor_list(Data* data, TensorListShape<ndim> shape) {
  return TensorListView<Storage, std::remove_pointer_t<Data>, ndim>(data, std::move(shape));
}
template <int ndim, class Data>
auto make_tensor_list_cpu(Data* data, TensorListShape<ndim> shape) {
  return make_tensor_list<StorageCPU>(data, std::move(shape));
}
template <int ndim, class Data>
auto make_tensor_list_gpu(Data* data, TensorListShape<ndim> shape) {
  return make_tensor_list<StorageGPU>(data, std::move(shape));
}

// One slice along the outermost axis.
template <class Storage, class T, int ndim>
DALI_HOST_DEV TensorView<Storage, T, (ndim < 0 ? ndim : ndim - 1)> subtensor(
    const TensorView<Storage, T, ndim>& whole, int64_t index) {
  return {whole(index), whole.shape.last(whole.dim() - 1)};
}

}  // namespace HEADRACE_HEADERS
}  // namespace dali
