// GPU threads write a run of bytes in aligned groups of 16, and read them from any alignment.
#pragma once

#include <cstdint>

#include "kernels/common/global_memory.h"

namespace headrace::kernels {

constexpr int kGroupBytes = 16;
using ByteGroup = Words<kGroupBytes>;

// The bytes of its first group that come before a run.
__host__ __device__ inline int lead_of(const void* run) {
  return static_cast<int>(reinterpret_cast<uintptr_t>(run) % kGroupBytes);
}

__host__ __device__ inline int64_t count_groups(int lead, int64_t bytes) {
  return bytes == 0 ? 0 : (lead + bytes + kGroupBytes - 1) / kGroupBytes;
}

// The group at `offset` of a run of `size` bytes. What lies outside the run is not read, and is 0.
template <class Index>
__device__ __forceinline__ ByteGroup load_byte_group(const uint8_t* run, Index offset, Index size) {
  const uint8_t* address = run + offset;
  const int lead = lead_of(address), skew = lead % 4;
  ByteGroup group{};
  if (offset >= skew && offset - skew + kGroupBytes + (skew == 0 ? 0 : 4) <= size) {
    if (lead == 0) return load_global<ByteGroup>(address);
    uint32_t words[5];
    HEADRACE_UNROLL
    for (int i = 0; i < 4; i++) words[i] = load_global<uint32_t>(address - skew + 4 * i);
    words[4] = skew == 0 ? 0 : load_global<uint32_t>(address - skew + kGroupBytes);
    HEADRACE_UNROLL
    for (int i = 0; i < 4; i++) {
      group.words[i] = static_cast<uint32_t>((uint64_t{words[i + 1]} << 32 | words[i]) >> 8 * skew);
    }
    return group;
  }
  HEADRACE_UNROLL
  for (int i = 0; i < kGroupBytes; i++) {
    if (offset + i >= 0 && offset + i < size) {
      group.words[i / 4] |= uint32_t{load_global<uint8_t>(address + i)} << i % 4 * 8;
    }
  }
  return group;
}

// `run + offset` must be aligned. Writes only what lies inside the run.
template <class Index>
__device__ __forceinline__ void store_byte_group(uint8_t* run, Index offset, Index size,
                                                 const ByteGroup& group) {
  if (offset >= 0 && offset + kGroupBytes <= size) return store_global(run + offset, group);
  HEADRACE_UNROLL
  for (int i = 0; i < kGroupBytes; i++) {
    if (offset + i >= 0 && offset + i < size) {
      store_global(run + offset + i, static_cast<uint8_t>(group.words[i / 4] >> i % 4 * 8));
    }
  }
}

}  // namespace headrace::kernels
