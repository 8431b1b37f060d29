// Tensors and batches. They are cheap handles that own their memory, and outlive their pipeline.
// Their data is complete on the host and on every stream.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "headrace/cpp/base.hpp"

namespace headrace {
inline namespace cpp_1 {
namespace detail {

inline std::string copy_of(const char* text) { return text == nullptr ? "" : text; }

inline Device device_in(const daliBufferPlacement_t& placement) {
  return placement.device_type == DALI_STORAGE_GPU ? Device::gpu : Device::cpu;
}

template <class T>
void check_dtype(DType dtype) {
  if (dtype == dtype_of<T>) return;
  throw Error(DALI_ERROR_INVALID_TYPE, std::string("the data is ") + to_string(dtype) +
                                           ", and cannot be read as " + to_string(dtype_of<T>));
}

// Of a Tensor or a Batch.
template <class T, class Data, class Copy>
std::vector<T> to_vector(const Data& data, Copy copy) {
  static_assert(!std::is_same_v<T, bool>, "std::vector<bool> is packed; cast to uint8 first");
  check_dtype<T>(data.dtype());
  std::vector<T> values(data.size_bytes() / sizeof(T));
  check(copy(data.handle(), values.data(), {}, nullptr, DALI_COPY_SYNC));
  return values;
}

// Lets a range-based `for` walk over whatever has `size` and `[]`.
template <class Items>
struct IndexIterator {
  const Items* items;
  int index;

  auto operator*() const { return (*items)[index]; }
  void operator++() { index++; }
  bool operator==(const IndexIterator&) const = default;
};

}  // namespace detail

// Packed and row-major. Shapes and texts are copies, since `batch[i]` is a temporary.
class Tensor {
 public:
  explicit Tensor(dali::c_api::TensorHandle handle) : handle_(std::move(handle)) {}

  std::vector<int64_t> shape() const {
    const daliTensorDesc_t own = desc();
    return {own.shape, own.shape + own.ndim};
  }
  DType dtype() const { return DType(desc().dtype); }
  std::string layout() const { return detail::copy_of(desc().layout); }
  size_t size_bytes() const { return detail::get(daliTensorGetByteSize, handle_); }
  Device device() const {
    return detail::device_in(detail::get(daliTensorGetBufferPlacement, handle_));
  }

  // Such as the file that a sample came from.
  std::string source_info() const {
    return detail::copy_of(detail::get(daliTensorGetSourceInfo, handle_));
  }

  // In the memory of `device()`. T must be the element type, or void.
  template <class T = void>
  T* data() const {
    if constexpr (!std::is_void_v<T>) detail::check_dtype<std::remove_const_t<T>>(dtype());
    return static_cast<T*>(desc().data);
  }

  // A copy on the host.
  template <Number T>
  std::vector<T> to_vector() const {
    return detail::to_vector<T>(*this, daliTensorCopyOut);
  }

  // Says that work on `stream` uses the data, which is then not reused before that work is done.
  // The stream must outlive the memory.
  void use_on(cudaStream_t stream) const {
    detail::check(daliTensorSetStream(handle_, &stream, true));
  }

  // For a framework, such as with at::fromDLPack. The result keeps the memory alive until its
  // deleter is called. The second is for DLPack 1.0 and later.
  DLManagedTensor* to_dlpack() const { return detail::get(headraceTensorToDLPack, handle_); }
  DLManagedTensorVersioned* to_dlpack_versioned() const {
    return detail::get(headraceTensorToDLPackVersioned, handle_);
  }

  daliTensor_h handle() const { return handle_; }

 private:
  daliTensorDesc_t desc() const { return detail::get(daliTensorGetDesc, handle_); }

  dali::c_api::TensorHandle handle_;
};

// Samples of one element type, rank and layout, each with its own shape.
class Batch {
 public:
  explicit Batch(dali::c_api::TensorListHandle handle) : handle_(std::move(handle)) {}

  // A copy of samples that have one axis, such as encoded files in a std::vector<std::string>.
  template <class Samples>
  static Batch of(const Samples& samples) {
    using T = std::remove_cvref_t<decltype(*std::data(*std::begin(samples)))>;
    std::vector<int64_t> sizes;
    for (const auto& sample : samples) sizes.push_back(std::ssize(sample));
    Batch batch = create(Device::cpu);
    detail::check(daliTensorListResize(batch.handle_, static_cast<int>(sizes.size()), 1,
                                       sizes.data(), daliDataType_t(dtype_of<T>), nullptr));
    int index = 0;
    for (const auto& sample : samples) {
      void* to = detail::get(daliTensorListGetTensorDesc, batch.handle_, index++).data;
      std::copy_n(std::data(sample), std::size(sample), static_cast<T*>(to));
    }
    return batch;
  }

  // The caller's memory, which holds one sample of each shape, back to back. It must outlive the
  // batch. On the GPU, it is on the current one.
  template <Number T>
  static Batch view(const T* data, const std::vector<std::vector<int64_t>>& shapes,
                    const std::string& layout = {}, Device device = Device::cpu) {
    const size_t rank = shapes.empty() ? 0 : shapes[0].size();
    std::vector<int64_t> extents;
    for (const std::vector<int64_t>& shape : shapes) {
      if (shape.size() != rank) detail::refuse("a batch's samples must have one number of axes");
      extents.insert(extents.end(), shape.begin(), shape.end());
    }
    Batch batch = create(device);
    detail::check(daliTensorListAttachBuffer(
        batch.handle_, static_cast<int>(shapes.size()), static_cast<int>(rank), extents.data(),
        daliDataType_t(dtype_of<T>), detail::c_text(layout), const_cast<T*>(data), nullptr, {}));
    return batch;
  }

  int size() const { return detail::get(daliTensorListGetShape, handle_, nullptr, nullptr); }
  DType dtype() const { return DType(detail::get(daliTensorListGetDType, handle_)); }
  size_t size_bytes() const { return detail::get(daliTensorListGetByteSize, handle_); }
  std::string layout() const {
    return detail::copy_of(detail::get(daliTensorListGetLayout, handle_));
  }
  Device device() const {
    return detail::device_in(detail::get(daliTensorListGetBufferPlacement, handle_));
  }

  Tensor operator[](int sample) const {
    return adopt(detail::get(headraceTensorListViewSample, handle_, sample));
  }
  detail::IndexIterator<Batch> begin() const { return {this, 0}; }
  detail::IndexIterator<Batch> end() const { return {this, size()}; }

  // Samples of one shape as one tensor with an outer axis "N", without a copy.
  Tensor as_tensor() const { return adopt(detail::get(daliTensorListViewAsTensor, handle_)); }

  // All the samples' elements, copied to the host.
  template <Number T>
  std::vector<T> to_vector() const {
    return detail::to_vector<T>(*this, daliTensorListCopyOut);
  }

  // As Tensor::use_on. It holds for the tensors that are taken from the batch afterwards too.
  void use_on(cudaStream_t stream) const {
    detail::check(daliTensorListSetStream(handle_, &stream, true));
  }

  daliTensorList_h handle() const { return handle_; }

 private:
  static Tensor adopt(daliTensor_h tensor) { return Tensor(dali::c_api::TensorHandle(tensor)); }

  static Batch create(Device device) {
    daliTensorList_h list = nullptr;
    detail::check(daliTensorListCreate(&list, {detail::storage(device), -1, false}));
    return Batch(dali::c_api::TensorListHandle(list));
  }

  dali::c_api::TensorListHandle handle_;
};

}  // namespace cpp_1
}  // namespace headrace
