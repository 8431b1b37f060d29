// How a GPU thread of a copy reaches memory, with the widest accesses that alignment allows.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/common/global_memory.h"
#include "kernels/copy/task.h"

namespace headrace::kernels {

// Takes one load if that is aligned, or else shifts aligned words. Gives up where those would reach
// outside the input.
template <size_t kBytes>
HEADRACE_HOST_DEVICE bool load_consecutive(const CopyTask& task, int64_t offset,
                                           Words<kBytes>& result) {
  const uint8_t* address = task.in + offset;
  const auto low_bits = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(address));
  if (low_bits % kBytes == 0) {
    result = load_global<Words<kBytes>>(address);
    return true;
  }
  const uint32_t skew = low_bits % 4;
  if (offset < skew || offset - skew + int64_t{kBytes + 4} > task.in_bytes) return false;
  uint32_t low = load_global<uint32_t>(address - skew);
  HEADRACE_UNROLL
  for (uint32_t i = 0; i < kBytes / 4; i++) {
    const auto high = load_global<uint32_t>(address - skew + 4 * (i + 1));
    result.words[i] = static_cast<uint32_t>((uint64_t{high} << 32 | low) >> 8 * skew);
    low = high;
  }
  return true;
}

// `kCount` elements along the innermost axis.
template <class T, uint32_t kCount>
HEADRACE_HOST_DEVICE auto load_run(const CopyTask& task, int64_t offset) {
  using Run = Words<sizeof(T) * kCount>;
  constexpr auto kSize = static_cast<int64_t>(sizeof(T));
  const int64_t stride = task.axes[0].stride;
  Run run;
  if (stride == kSize && load_consecutive(task, offset, run)) return run;

  std::array<T, kCount> elements;
  if (stride == -kSize && load_consecutive(task, offset - (kCount - 1) * kSize, run)) {
    const auto backwards = first_bytes_as<std::array<T, kCount>>(run);
    HEADRACE_UNROLL
    for (uint32_t i = 0; i < kCount; i++) elements[i] = backwards[kCount - 1 - i];
    return first_bytes_as<Run>(elements);
  }
  const uint8_t* address = task.in + offset;
  HEADRACE_UNROLL
  for (uint32_t i = 0; i < kCount; i++, address += stride) elements[i] = load_global<T>(address);
  return first_bytes_as<Run>(elements);
}

}  // namespace headrace::kernels
