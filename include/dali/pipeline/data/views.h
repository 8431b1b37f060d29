// view<T, ndim>(data) gives a typed view of a sample or a batch, and checks its type and rank.
#pragma once

#include <type_traits>

#include "dali/core/tensor_view.h"
#include "dali/pipeline/data/tensor_list.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

namespace glue {
template <class Backend>
using StorageOf = std::conditional_t<kOnGpu<Backend>, StorageGPU, StorageCPU>;
}  // namespace glue

template <class T, int ndim = DynamicDimensions, class Backend>
TensorView<glue::StorageOf<Backend>, T, ndim> view(ConstSampleView<Backend> sample) {
  static_assert(std::is_const_v<T>, "this data is read-only; ask for view<const T>");
  return {sample.template data<T>(), sample.shape()};
}

template <class T, int ndim = DynamicDimensions, class Backend>
TensorView<glue::StorageOf<Backend>, T, ndim> view(SampleView<Backend> sample) {
  return {sample.template mutable_data<T>(), sample.shape()};
}

template <class Backend>
SampleView<Backend> sample_view(Tensor<Backend>& tensor) {
  return {tensor.raw_mutable_data(), tensor.shape(), tensor.type()};
}

template <class Backend>
ConstSampleView<Backend> const_sample_view(const Tensor<Backend>& tensor) {
  return {tensor.raw_data(), tensor.shape(), tensor.type()};
}

template <class T, int ndim = DynamicDimensions, class Backend>
TensorView<glue::StorageOf<Backend>, T, ndim> view(Tensor<Backend>& tensor) {
  return view<T, ndim>(sample_view(tensor));
}

template <class T, int ndim = DynamicDimensions, class Backend>
TensorView<glue::StorageOf<Backend>, T, ndim> view(const Tensor<Backend>& tensor) {
  return view<T, ndim>(const_sample_view(tensor));
}

template <class T, int ndim = DynamicDimensions, class Backend>
TensorListView<glue::StorageOf<Backend>, T, ndim> view(TensorList<Backend>& list) {
  if (list.num_samples() == 0) return {};
  TensorListView<glue::StorageOf<Backend>, T, ndim> typed(nullptr, list.shape());
  for (int i = 0; i < list.num_samples(); i++) typed.data[i] = list.template mutable_tensor<T>(i);
  return typed;
}

template <class T, int ndim = DynamicDimensions, class Backend>
TensorListView<glue::StorageOf<Backend>, T, ndim> view(const TensorList<Backend>& list) {
  static_assert(std::is_const_v<T>, "this data is read-only; ask for view<const T>");
  return view<T, ndim>(const_cast<TensorList<Backend>&>(list));
}

}  // namespace HEADRACE_HEADERS
}  // namespace dali
