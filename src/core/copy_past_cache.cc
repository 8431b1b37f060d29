#include "core/copy_past_cache.h"

#include <algorithm>
#include <cstdint>

#include "core/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/copy_past_cache.cc"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Returns how many bytes it copied. The fewer stores fill a line, the sooner it leaves the core.
size_t stream_lines(uint8_t* to, const uint8_t* from, size_t bytes) {
  constexpr size_t kLine = 64, kFewestBytes = 16 * kLine;
  const hn::CappedTag<uint8_t, kLine> d;
  // Arm's cores see for themselves that whole lines are written, and then fetch none.
  if (!HWY_ARCH_X86 || !HEADRACE_HAS_VECTORS || bytes < kFewestBytes) return 0;

  size_t done = -reinterpret_cast<uintptr_t>(to) % kLine;
  std::copy_n(from, done, to);
  for (; done + kLine <= bytes; done += kLine) {
    for (size_t i = 0; i < kLine; i += hn::Lanes(d)) {
      hn::Stream(hn::LoadU(d, from + done + i), d, to + done + i);
    }
  }
  hwy::FlushStream();
  return done;
}

}  // namespace
}  // namespace headrace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace {

HWY_EXPORT(stream_lines);

void copy_past_cache(std::byte* to, const std::byte* from, size_t bytes) {
  const size_t done = HWY_DYNAMIC_DISPATCH(stream_lines)(
      reinterpret_cast<uint8_t*>(to), reinterpret_cast<const uint8_t*>(from), bytes);
  std::copy_n(from + done, bytes - done, to + done);
}

}  // namespace headrace
#endif
