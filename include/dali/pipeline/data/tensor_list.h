// A batch: samples of one element type, rank and layout, each with its own shape.
#pragma once

#include <memory>
#include <utility>

#include "dali/glue/any_list.h"
#include "dali/pipeline/data/sample_view.h"
#include "dali/pipeline/data/tensor.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

// The rest of its methods are in glue/any_list.h and glue/storage.h.
template <class Backend>
class TensorList : public glue::AnyList {
 public:
  TensorList() : AnyList(glue::kOnGpu<Backend>) {}
  explicit TensorList(int count) : TensorList() { SetSize(count); }
  TensorList(TensorList&& other) noexcept(false) : TensorList() { *this = std::move(other); }

  // An output stays an output, and only takes the data.
  TensorList& operator=(TensorList&& other) noexcept(false) {
    if (this == &other) return *this;
    share_all(other);
    for (int i = 0; i < num_samples(); i++) at(i).memory.is_shared = other.at(i).memory.is_shared;
    other.Reset();
    return *this;
  }

  SampleView<Backend> operator[](size_t index) {
    const glue::Sample& sample = at(static_cast<int>(index));
    return {sample.memory.data, sample.shape, type()};
  }
  ConstSampleView<Backend> operator[](size_t index) const {
    const glue::Sample& sample = at(static_cast<int>(index));
    return {sample.memory.data, sample.shape, type()};
  }

  // Takes the type, rank and layout.
  void SetupLike(const TensorList& other) { like(other, other.sample_dim(), other.GetLayout()); }
  void SetupLike(const Tensor<Backend>& other) { like(other, other.ndim(), other.GetLayout()); }

  // Sharing an input with an output costs nothing. Other memory is copied when the run ends.
  void ShareData(const TensorList& other) { share_all(other); }

  void ShareData(std::shared_ptr<void> data, size_t bytes, bool pinned,
                 const TensorListShape<>& shape, DALIDataType type, int device_id,
                 AccessOrder order = {}, const TensorLayout& layout = {}) {
    Tensor<Backend> whole;
    whole.ShareData(std::move(data), bytes, pinned, shape.num_elements(), type, device_id, order);
    Reset();
    layout_ = layout;
    block_ = whole.sample_.memory;
    Resize(shape, type);
    take_settings(whole);
    order_.wait(order);
  }

  void SetSample(int i, const TensorList& other, int from) {
    share_sample(i, other, other.at(from), other.GetLayout());
  }
  void SetSample(int i, const Tensor<Backend>& other) {
    share_sample(i, other, other.sample_, other.GetLayout());
  }
  void SetSample(int i, std::shared_ptr<void> data, size_t bytes, bool pinned,
                 const TensorShape<>& shape, DALIDataType type, int device_id, AccessOrder order,
                 const TensorLayout& layout = {}) {
    Tensor<Backend> sample;
    sample.ShareData(std::move(data), bytes, pinned, shape, type, device_id, order);
    share_sample(i, sample, sample.sample_, layout);
    order_.wait(order);
  }

  template <class From>
  void Copy(const TensorList<From>& other, AccessOrder order = {}, bool /*prefer_kernel*/ = false) {
    copy_all(other, order);
  }

  void CopySample(int i, const TensorList& other, int from, AccessOrder order = {}) {
    copy_sample(i, other, other.at(from), order);
  }
  void CopySample(int i, const Tensor<Backend>& other, AccessOrder order = {}) {
    copy_sample(i, other, other.sample_, order);
  }

  // These share the list's memory, and first make it contiguous.
  Tensor<Backend> AsReshapedTensor(const TensorShape<>& shape) {
    if (volume(shape) != _num_elements()) glue::fail("the shape has another number of elements");
    MakeContiguous();
    Tensor<Backend> whole;
    whole.type_ = type_;
    whole.take_settings(*this);
    whole.sample_.shape = shape;
    if (has_data()) whole.sample_.memory = whole.share(*this, at(0).memory);
    whole.sample_.memory.capacity = nbytes();
    return whole;
  }

  Tensor<Backend> AsTensor() {
    if (!is_uniform(shape_)) glue::fail("only samples of one shape can be seen as one tensor");
    Tensor<Backend> whole = AsReshapedTensor(shape_cat(num_samples(), tensor_shape(0)));
    if (!layout_.empty()) whole.SetLayout('N' + layout_);
    return whole;
  }

  // Where all samples lie back to back. If they do not, they are moved first.
  friend void* contiguous_raw_mutable_data(TensorList& list) {
    list.MakeContiguous();
    return list.num_samples() == 0 ? nullptr : list.raw_mutable_tensor(0);
  }
  friend const void* contiguous_raw_data(const TensorList& list) {
    return contiguous_raw_mutable_data(const_cast<TensorList&>(list));
  }

 private:
  void like(const Storage& other, int rank, const TensorLayout& layout) {
    set_type(other.type());
    set_sample_dim(rank);
    SetLayout(layout);
    take_settings(other);
  }
};

template <class Backend>
using TensorVector = TensorList<Backend>;

}  // namespace HEADRACE_HEADERS
}  // namespace dali
