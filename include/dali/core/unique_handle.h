// A base for the one owner of a C handle.
#pragma once

#include <utility>

#include "dali/glue/config.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

// `Actual` derives from this, and has `static void DestroyHandle(Handle)`. It may have its own
// `null_handle` and `is_null_handle`.
template <class Handle, class Actual>
class UniqueHandle {
 public:
  using handle_type = Handle;

  static constexpr Handle null_handle() noexcept { return Handle(); }
  static constexpr bool is_null_handle(const Handle& handle) noexcept {
    return handle == Actual::null_handle();
  }

  constexpr UniqueHandle() = default;
  constexpr explicit UniqueHandle(Handle adopted) : handle_(adopted) {}
  UniqueHandle(UniqueHandle&& other) noexcept : handle_(other.release()) {}
  UniqueHandle& operator=(UniqueHandle&& other) noexcept(false) {
    replace(other.release());
    return *this;
  }

  constexpr Handle get() const noexcept { return handle_; }
  constexpr operator Handle() const noexcept { return handle_; }
  constexpr explicit operator bool() const noexcept { return !Actual::is_null_handle(handle_); }

  // Hands the handle back to the caller, who must then destroy it.
  Handle release() noexcept { return std::exchange(handle_, Actual::null_handle()); }

  void reset() { replace(Actual::null_handle()); }
  void reset(Handle adopted) {
    if (adopted != handle_) replace(adopted);
  }

 protected:
  ~UniqueHandle() { reset(); }

  Handle handle_ = Actual::null_handle();

 private:
  void replace(Handle adopted) {
    Handle old = std::exchange(handle_, adopted);
    if (!Actual::is_null_handle(old)) Actual::DestroyHandle(old);
  }
};

}  // namespace HEADRACE_HEADERS
}  // namespace dali

// Gives a derived class the constructors.
#define DALI_INHERIT_UNIQUE_HANDLE(Handle, Actual)          \
  using ::dali::UniqueHandle<Handle, Actual>::UniqueHandle; \
  using ::dali::UniqueHandle<Handle, Actual>::operator=;
