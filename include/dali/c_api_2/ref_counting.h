// A counted reference to an object of dali/c_api_2/data_objects.h.
#pragma once

#include <utility>

namespace dali::c_api {

template <class T>
class RefCountedPtr {
 public:
  RefCountedPtr() = default;

  // Takes over one of the object's references, or adds one.
  explicit RefCountedPtr(T* object, bool add_reference = false) : object_(object) {
    if (object != nullptr && add_reference) object->IncRef();
  }
  RefCountedPtr(const RefCountedPtr& other) : RefCountedPtr(other.object_, true) {}
  RefCountedPtr(RefCountedPtr&& other) noexcept : object_(other.release()) {}
  RefCountedPtr& operator=(RefCountedPtr other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~RefCountedPtr() { reset(); }

  T* get() const noexcept { return object_; }
  T* operator->() const noexcept { return object_; }
  T& operator*() const noexcept { return *object_; }
  explicit operator bool() const noexcept { return object_ != nullptr; }

  // Hands the reference to the caller.
  [[nodiscard]] T* release() noexcept { return std::exchange(object_, nullptr); }

  void reset() noexcept {
    if (T* old = release()) old->DecRef();
  }

 private:
  T* object_ = nullptr;
};

}  // namespace dali::c_api
