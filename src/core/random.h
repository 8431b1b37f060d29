// Counter-based random numbers (Philox 4x32-10), the same on the host and on the GPU.
#pragma once

#include <cstdint>

#include "core/portable.h"

namespace headrace {

// Stirs two numbers into a seed that looks unrelated to either.
constexpr uint64_t mix_seed(uint64_t seed, uint64_t salt) {
  uint64_t x = (seed * 0xD1342543DE82EF95) ^ ((salt + 1) * 0x9E3779B97F4A7C15);
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
  return x ^ (x >> 31);
}

// A stream of numbers that is a pure function of (seed, key), so it does not matter which thread
// or device draws it, or when.
class Random {
 public:
  Random() = default;
  HEADRACE_HOST_DEVICE Random(uint64_t seed, uint64_t key) : seed_(seed), key_(key) {}

  // A stream of its own for one element of a sample, so that elements can be drawn in any order.
  // It is good for 65,536 draws, and element 0's stream is the sample's.
  HEADRACE_HOST_DEVICE Random for_element(uint64_t index) const {
    Random stream(seed_, key_);
    stream.block_ = index << 16;
    return stream;
  }

  HEADRACE_HOST_DEVICE uint64_t bits() {
    has_spare_ = !has_spare_;
    return has_spare_ ? next_block() : spare_;
  }

  // In [0, 1).
  HEADRACE_HOST_DEVICE float unit_float() { return static_cast<float>(bits() >> 40) * 0x1p-24f; }
  HEADRACE_HOST_DEVICE double unit_double() { return static_cast<double>(bits() >> 11) * 0x1p-53; }

  // In [0, bound), with a bias of at most bound / 2^64.
  HEADRACE_HOST_DEVICE uint64_t below(uint64_t bound) {
    return static_cast<uint64_t>(static_cast<__uint128_t>(bits()) * bound >> 64);
  }

 private:
  // Returns the first half of the block and keeps the second.
  HEADRACE_HOST_DEVICE uint64_t next_block() {
    uint32_t c0 = low(block_), c1 = high(block_), c2 = low(key_), c3 = high(key_);
    uint32_t k0 = low(seed_), k1 = high(seed_);
    for (int round = 0; round < 10; round++) {
      const uint64_t first = uint64_t{0xD2511F53} * c0, second = uint64_t{0xCD9E8D57} * c2;
      c0 = high(second) ^ c1 ^ k0, c1 = low(second);
      c2 = high(first) ^ c3 ^ k1, c3 = low(first);
      k0 += 0x9E3779B9, k1 += 0xBB67AE85;
    }
    block_++;
    spare_ = uint64_t{c3} << 32 | c2;
    return uint64_t{c1} << 32 | c0;
  }
  static HEADRACE_HOST_DEVICE uint32_t low(uint64_t x) { return static_cast<uint32_t>(x); }
  static HEADRACE_HOST_DEVICE uint32_t high(uint64_t x) { return static_cast<uint32_t>(x >> 32); }

  uint64_t seed_ = 0, key_ = 0, block_ = 0, spare_ = 0;
  bool has_spare_ = false;
};

}  // namespace headrace
