// Scratch arrays for calls through the ABI.
#pragma once

#include <cstdlib>
#include <new>
#include <utility>

#include "dali/core/common.h"

namespace dali {
inline namespace HEADRACE_HEADERS {
namespace glue {

// Zeroed arrays that last until the end of a scope.
class Arena {
 public:
  Arena() = default;
  DISABLE_COPY_MOVE_ASSIGN(Arena);
  ~Arena() {
    while (last_ != nullptr) std::free(std::exchange(last_, static_cast<void**>(*last_)));
  }

  template <class T>
  T* make(size_t count = 1) {
    auto** block = static_cast<void**>(std::calloc(1, sizeof(void*) + count * sizeof(T)));
    if (block == nullptr) throw std::bad_alloc();
    *block = std::exchange(last_, block);
    return static_cast<T*>(static_cast<void*>(block + 1));
  }

 private:
  void** last_ = nullptr;
};

}  // namespace glue
}  // namespace HEADRACE_HEADERS
}  // namespace dali
