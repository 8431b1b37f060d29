// One sample with its memory: an operator's scratch space, or its data in a SampleWorkspace.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "dali/core/device_guard.h"
#include "dali/glue/storage.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

template <class Backend>
class TensorList;

template <class Backend>
class Tensor : public glue::Storage {
 public:
  Tensor() : Storage(glue::kOnGpu<Backend>) {}
  Tensor(Tensor&& other) noexcept(false) : Tensor() { *this = std::move(other); }

  // An output stays an output, and only takes the data.
  Tensor& operator=(Tensor&& other) noexcept(false) {
    if (this == &other) return *this;
    ShareData(other);
    sample_.memory.is_shared = other.shares_data();
    other.Reset();
    return *this;
  }

  const TensorShape<>& shape() const { return sample_.shape; }
  int ndim() const { return shape().size(); }
  Index dim(int axis) const {
    glue::check_index(axis, ndim(), "axis");
    return shape()[axis];
  }
  Index size() const { return shape().num_elements(); }
  size_t nbytes() const { return size() * type_.size(); }
  size_t capacity() const { return sample_.memory.capacity; }
  bool has_data() const { return raw_data() != nullptr; }
  bool shares_data() const { return sample_.memory.is_shared; }

  template <class Other>
  bool SameShape(const Tensor<Other>& other) const {
    return shape() == other.shape();
  }

  const void* raw_data() const { return sample_.memory.data; }
  void* raw_mutable_data() { return sample_.memory.data; }

  template <class T>
  const T* data() const {
    glue::check_type<T>(type());
    return static_cast<const T*>(raw_data());
  }
  template <class T>
  T* mutable_data() {
    return const_cast<T*>(data<T>());
  }

  // The contents are kept only if the memory is large enough already.
  void Resize(const TensorShape<>& shape, DALIDataType type) {
    make_room(sample_.memory, glue::bytes_of(shape, TypeInfo(type)));
    sample_.shape = shape;
    type_ = TypeInfo(type);
  }
  void Resize(const TensorShape<>& shape) {
    if (!IsValidType(type_)) glue::fail("Resize needs a type, as the tensor has none yet");
    Resize(shape, type());
  }

  void set_type(DALIDataType type) {
    if (size() > 0) return Resize(shape(), type);
    type_ = TypeInfo(type);
  }
  template <class T>
  void set_type() {
    set_type(TypeTable::GetTypeId<T>());
  }

  void reserve(size_t bytes) { make_room(sample_.memory, bytes); }
  void Reset() {
    sample_ = {};
    type_ = {};
  }

  template <class From>
  void Copy(const Tensor<From>& other, AccessOrder order = {}) {
    if (static_cast<const void*>(&other) == this) return;
    fill(other, other.raw_data(), other.shape(), other.type(), order);
    SetMeta(other.GetMeta());
  }

  // These read host memory.
  void Copy(const void* data, const TensorShape<>& shape, DALIDataType type,
            AccessOrder order = {}) {
    fill(Tensor<CPUBackend>(), data, shape, type, order);
  }
  template <class T>
  void Copy(span<T> items, AccessOrder order = {}) {
    Copy(items.data(), items.size(), TypeTable::GetTypeId<T>(), order);
  }
  template <class T>
  void Copy(const std::vector<T>& items, AccessOrder order = {}) {
    Copy(make_cspan(items), order);
  }

  void ShareData(const Tensor& other) {
    sample_ = {share(other, other.sample_.memory), other.shape(), other.GetMeta()};
    type_ = other.type_;
    take_settings(other);
  }

  void ShareData(std::shared_ptr<void> data, size_t bytes, bool pinned, const TensorShape<>& shape,
                 DALIDataType type, int device_id, AccessOrder order = {}) {
    if (volume(shape) != 0 && glue::bytes_of(shape, TypeInfo(type)) > bytes) {
      glue::fail("the shape does not fit in the %zu bytes that are shared", bytes);
    }
    sample_.memory = {data.get(), bytes, std::move(data), true};
    sample_.shape = shape;
    type_ = TypeInfo(type);
    if (run_ != nullptr) return order_.wait(order);
    pinned_ = pinned;
    device_id_ = device_id;
    set_order(order, false);
  }

  // The caller keeps the memory alive.
  void ShareData(void* data, size_t bytes, bool pinned, const TensorShape<>& shape,
                 DALIDataType type, int device_id, AccessOrder order = {}) {
    ShareData(std::shared_ptr<void>(std::shared_ptr<void>(), data), bytes, pinned, shape, type,
              device_id, order);
  }
  void ShareData(void* data, size_t bytes, bool pinned, DALIDataType type, int device_id,
                 AccessOrder order = {}) {
    ShareData(data, bytes, pinned, {0}, type, device_id, order);
  }

  const DALIMeta& GetMeta() const { return sample_.meta; }
  void SetMeta(const DALIMeta& meta) { sample_.meta = meta; }
  const TensorLayout& GetLayout() const { return sample_.meta.GetLayout(); }
  void SetLayout(const TensorLayout& layout) { sample_.meta.SetLayout(layout); }
  std::string GetSourceInfo() const { return sample_.meta.GetSourceInfo(); }
  void SetSourceInfo(const std::string& source) { sample_.meta.SetSourceInfo(source); }
  bool ShouldSkipSample() const { return false; }

 private:
  friend class TensorList<Backend>;
  friend struct glue::Exchange;

  void fill(const Storage& source, const void* data, const TensorShape<>& shape, DALIDataType type,
            AccessOrder order) {
    if (shares_data() && run_ != nullptr) sample_.memory = {};  // it may be an input's
    Resize(shape, type);
    copy(raw_mutable_data(), source, data, nbytes(), order);
  }

  glue::Sample sample_;
};

}  // namespace HEADRACE_HEADERS
}  // namespace dali
