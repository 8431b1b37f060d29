// Loads and stores that tell the compiler that their address is in the GPU's global memory.
#pragma once

#include <cstdint>
#include <cstring>

#include "core/portable.h"

namespace headrace::kernels {

// Small elements travel in whole registers; as an array, the compiler would give each its own.
template <size_t kBytes>
struct alignas(kBytes) Words {
  uint32_t words[kBytes / 4];
};

template <class T>
HEADRACE_HOST_DEVICE T load_global(const void* address) {
#ifdef __CUDA_ARCH__
  __builtin_assume(__isGlobal(address));
  return *static_cast<const T*>(address);
#else
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
#endif
}

template <class T>
HEADRACE_HOST_DEVICE void store_global(void* address, const T& value) {
#ifdef __CUDA_ARCH__
  __builtin_assume(__isGlobal(address));
  *static_cast<T*>(address) = value;
#else
  std::memcpy(address, &value, sizeof value);
#endif
}

template <class To, class From>
HEADRACE_HOST_DEVICE To first_bytes_as(const From& value) {
  static_assert(sizeof(To) <= sizeof(From));
  To result;
  std::memcpy(&result, &value, sizeof result);
  return result;
}

}  // namespace headrace::kernels
