// An array in GPU memory, and typed copies to and from such memory.
#pragma once

#include <algorithm>

#include "dali/core/cuda_error.h"
#include "dali/core/util.h"
#include "dali/pipeline/data/tensor.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

// Without a stream, a copy has ended on return.
template <class T>
void copyD2D(T* to, const T* from, size_t count, AccessOrder order = {}) {
  glue::copy(to, from, count * sizeof(T), true, order);
}
template <class T>
void copyH2D(T* to, const T* from, size_t count, AccessOrder order = {}) {
  copyD2D(to, from, count, order);
}
template <class T>
void copyD2H(T* to, const T* from, size_t count, AccessOrder order = {}) {
  copyD2D(to, from, count, order);
}
template <class T>
void copyH2H(T* to, const T* from, size_t count, AccessOrder order = {}) {
  glue::copy(to, from, count * sizeof(T), order.is_device(), order);
}

template <class T>
class DeviceBuffer {
 public:
  DeviceBuffer() = default;
  DeviceBuffer(DeviceBuffer&& other) noexcept(false) { *this = std::move(other); }
  DeviceBuffer& operator=(DeviceBuffer&& other) noexcept(false) {
    bytes_ = std::move(other.bytes_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }

  size_t size() const { return size_; }
  size_t size_bytes() const { return size_ * sizeof(T); }
  size_t capacity() const { return bytes_.capacity() / sizeof(T); }
  bool empty() const { return size_ == 0; }
  T* data() { return static_cast<T*>(bytes_.raw_mutable_data()); }
  const T* data() const { return static_cast<const T*>(bytes_.raw_data()); }
  operator T*() { return data(); }
  operator const T*() const { return data(); }

  void clear() { size_ = 0; }
  void free() { *this = {}; }

  // These three keep the contents.
  void shrink_to_fit(AccessOrder order = {}) {
    if (size_ < capacity()) reallocate(size_, order);
  }
  void reserve(size_t count, AccessOrder order = {}) {
    if (count > capacity()) reallocate(std::max(count, 2 * capacity()), order);
  }
  void resize(size_t count, AccessOrder order = {}) {
    reserve(count, order);
    size_ = count;
  }

  void from_device(const T* items, size_t count, AccessOrder order = {}) {
    clear();
    resize(count, order);
    copyD2D(data(), items, count, order);
  }
  void from_host(const T* items, size_t count, AccessOrder order = {}) {
    from_device(items, count, order);
  }
  template <class Items, class = decltype(std::size(std::declval<const Items&>()))>
  void from_host(const Items& items, AccessOrder order = {}) {
    from_host(std::data(items), std::size(items), order);
  }
  template <class Items, class = decltype(std::size(std::declval<const Items&>()))>
  void from_device(const Items& items, AccessOrder order = {}) {
    from_device(std::data(items), std::size(items), order);
  }
  void copy(const DeviceBuffer& other, AccessOrder order = {}) {
    if (this != &other) from_device(other.data(), other.size(), order);
  }

 private:
  void reallocate(size_t count, AccessOrder order) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, sizeof(T), &bytes)) throw std::bad_alloc();
    Tensor<GPUBackend> moved;
    if (bytes > 0) moved.reserve(bytes);
    glue::copy(moved.raw_mutable_data(), data(), size_bytes(), true, order);
    bytes_ = std::move(moved);
  }

  Tensor<GPUBackend> bytes_;
  size_t size_ = 0;
};

}  // namespace HEADRACE_HEADERS
}  // namespace dali
