// Memory that touches an inaccessible page, so that a stray access crashes the test.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace headrace {

class GuardedBytes {
 public:
  static constexpr size_t kCapacity = size_t{8} << 20;

  GuardedBytes()
      : base_(static_cast<uint8_t*>(
            mmap(nullptr, kCapacity + 2 * kGuard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    mprotect(base_ + kGuard, kCapacity, PROT_READ | PROT_WRITE);
  }
  ~GuardedBytes() { munmap(base_, kCapacity + 2 * kGuard); }
  GuardedBytes(const GuardedBytes&) = delete;
  GuardedBytes& operator=(const GuardedBytes&) = delete;

  // `size` bytes of junk that end at the upper guard, or else start at the lower one.
  uint8_t* take(size_t size, bool at_end) {
    uint8_t* bytes = base_ + kGuard + (at_end ? kCapacity - size : 0);
    std::memset(bytes, 0xA5, size);
    return bytes;
  }

 private:
  static constexpr size_t kGuard = size_t{1} << 20;
  uint8_t* base_;
};

}  // namespace headrace
