// Joining on the CPU. Short rows, as of channels, are interleaved by byte shuffles.
#include "kernels/arrays/join.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "core/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/arrays/join.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::kernels::HWY_NAMESPACE {
namespace {

#if HEADRACE_HAS_VECTORS

namespace hn = hwy::HWY_NAMESPACE;

constexpr int kJoinLanes = 16;
constexpr uint8_t kNoByte = 0x80;

// What one part gives to one vector of the output. The pattern repeats after a few rows.
struct JoinTap {
  int64_t vector;  // in the first period
  const uint8_t* from;
  int64_t step;  // from period to period
  std::array<uint8_t, kJoinLanes> indices;
};

// In the order of their vectors.
std::vector<JoinTap> find_join_taps(const JoinParams& params, int64_t period_rows) {
  std::vector<JoinTap> taps;
  int64_t position = 0;
  for (int64_t row = 0; row < period_rows; row++) {
    for (const JoinParams::Part& part : params.parts) {
      for (int64_t i = 0; i < part.row_bytes; i++, position++) {
        const uint8_t* from = part.data + row * part.row_bytes + i;
        const int64_t vector = position / kJoinLanes, step = period_rows * part.row_bytes;
        const auto distance = [&](const JoinTap& tap) {
          return reinterpret_cast<uintptr_t>(from) - reinterpret_cast<uintptr_t>(tap.from);
        };
        auto tap = std::find_if(taps.rbegin(), taps.rend(), [&](const JoinTap& known) {
          return known.vector != vector || (known.step == step && distance(known) < kJoinLanes);
        });
        if (tap == taps.rend() || tap->vector != vector) {
          taps.emplace_back(JoinTap{vector, from, step, {}}).indices.fill(kNoByte);
          tap = taps.rbegin();
        }
        tap->indices[position % kJoinLanes] = distance(*tap);
      }
    }
  }
  return taps;
}

// Two taps go at a time, which may be the same one. Any later pair `adds` to the vector.
void shuffle_taps(const JoinTap& a, const JoinTap& b, bool adds, int64_t first, int64_t last,
                  uint8_t* to, int64_t to_step) {
  const hn::Full128<uint8_t> d;
  const auto pick_a = hn::LoadU(d, a.indices.data()), pick_b = hn::LoadU(d, b.indices.data());
  const uint8_t *from_a = a.from, *from_b = b.from;
  const int64_t step_a = a.step, step_b = b.step;
  for (int64_t i = first; i < last; i++) {
    auto bytes = hn::Or(hn::TableLookupBytesOr0(hn::LoadU(d, from_a + i * step_a), pick_a),
                        hn::TableLookupBytesOr0(hn::LoadU(d, from_b + i * step_b), pick_b));
    if (adds) bytes = hn::Or(bytes, hn::LoadU(d, to + i * to_step));
    hn::StoreU(bytes, d, to + i * to_step);
  }
}

// Returns how many rows it has done. It leaves the last ones, where loads would pass a part's end.
int64_t interleave_rows(const JoinParams& params, uint8_t* out) {
  constexpr int64_t kStripBytes = 4096;
  const int64_t row_bytes = params.row_bytes();
  const int64_t period_rows = kJoinLanes / std::gcd(row_bytes, kJoinLanes);
  const int64_t period = period_rows * row_bytes,
                strip = std::max(kStripBytes / period, int64_t{8});
  const int64_t periods = (params.rows - kJoinLanes) / period_rows;
  const std::vector<JoinTap> taps = find_join_taps(params, period_rows);
  for (int64_t first = 0; first < periods; first += strip) {
    for (size_t k = 0; k < taps.size(); k++) {
      const JoinTap& tap = taps[k];
      const bool adds = k > 0 && taps[k - 1].vector == tap.vector;
      if (k + 1 < taps.size() && taps[k + 1].vector == tap.vector) k++;
      shuffle_taps(tap, taps[k], adds, first, std::min(first + strip, periods),
                   out + tap.vector * kJoinLanes, period);
    }
  }
  return periods * period_rows;
}

#else

int64_t interleave_rows(const JoinParams& /*params*/, uint8_t* /*out*/) { return 0; }

#endif

}  // namespace
}  // namespace headrace::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::kernels {

HWY_EXPORT(interleave_rows);

void join_parts(const Job<JoinParams>& job) {
  constexpr int64_t kShortPart = 32, kManyRows = 128;
  const JoinParams& params = job.params;
  const int64_t row_bytes = params.row_bytes();
  const bool shuffles =
      params.rows >= kManyRows && row_bytes < kShortPart * std::ssize(params.parts);
  auto* out = job.out.as<uint8_t>();
  int64_t row = shuffles ? HWY_DYNAMIC_DISPATCH(interleave_rows)(params, out) : 0;
  for (out += row * row_bytes; row < params.rows && row_bytes > 0; row++) {
    for (const JoinParams::Part& part : params.parts) {
      std::memcpy(out, part.data + row * part.row_bytes, part.row_bytes);
      out += part.row_bytes;
    }
  }
}

}  // namespace headrace::kernels
#endif
