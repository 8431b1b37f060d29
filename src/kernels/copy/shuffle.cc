#include "kernels/copy/shuffle.h"

#include <bit>

#include "core/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/copy/shuffle.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#if !HEADRACE_HAS_VECTORS

ShuffleLoop shuffle_loop(int /*loads*/) { return nullptr; }
TransposeLoop transpose_loop(int /*element_size*/) { return nullptr; }

#else

template <int kLoads>
void shuffle_from(const Shuffle& shuffle, const uint8_t* in, uint8_t* out, int64_t repetitions) {
  const hn::Full128<uint8_t> d;
  // Local copies: as far as the compiler knows, a store of bytes may change `shuffle`.
  hn::Vec<decltype(d)> picks[kLoads];
  for (int k = 0; k < kLoads; k++) picks[k] = hn::LoadU(d, shuffle.picks[k].data());
  const auto constant = hn::LoadU(d, shuffle.constant.data());
  const auto offsets = shuffle.offsets;
  const int64_t in_step = shuffle.in_step, out_step = shuffle.out_step;

#pragma GCC unroll 2
  for (int64_t i = 0; i < repetitions; i++) {
    auto bytes = constant;
#pragma GCC unroll 4
    for (int k = 0; k < kLoads; k++) {
      const auto loaded = hn::LoadU(d, in + i * in_step + offsets[k]);
      bytes = hn::Or(bytes, hn::TableLookupBytesOr0(loaded, picks[k]));
    }
    hn::StoreU(bytes, d, out + i * out_step);
  }
}

ShuffleLoop shuffle_loop(int loads) {
  constexpr std::array kLoops{shuffle_from<1>, shuffle_from<2>, shuffle_from<3>, shuffle_from<4>};
  return kLoops[loads - 1];
}

// Interleaving the upper half of the rows with the lower, log2(n) times over, transposes them.
template <class T>
void transpose_of(const uint8_t* in, int64_t in_pitch, uint8_t* out, int64_t out_pitch,
                  int64_t count) {
  constexpr int kSide = Shuffle::kBytes / sizeof(T), kRounds = std::countr_zero(unsigned{kSide});
  const hn::Full128<uint8_t> bytes;
  const hn::Full128<T> d;
  for (int64_t square = 0; square < count; square++) {
    std::array<hn::Vec<decltype(d)>, kSide> rows;
#pragma GCC unroll 16
    for (int i = 0; i < kSide; i++) {
      rows[i] = hn::BitCast(d, hn::LoadU(bytes, in + (square * kSide + i) * in_pitch));
    }
#pragma GCC unroll 4
    for (int round = 0; round < kRounds; round++) {
      const auto old = rows;
#pragma GCC unroll 8
      for (int i = 0; i < kSide / 2; i++) {
        rows[2 * i] = hn::InterleaveLower(d, old[i], old[i + kSide / 2]);
        rows[2 * i + 1] = hn::InterleaveUpper(d, old[i], old[i + kSide / 2]);
      }
    }
#pragma GCC unroll 16
    for (int i = 0; i < kSide; i++) {
      hn::StoreU(hn::BitCast(bytes, rows[i]), bytes,
                 out + i * out_pitch + square * Shuffle::kBytes);
    }
  }
}

TransposeLoop transpose_loop(int element_size) {
  constexpr std::array kLoops{transpose_of<uint8_t>, transpose_of<uint16_t>, transpose_of<uint32_t>,
                              transpose_of<uint64_t>};
  return kLoops[std::countr_zero(static_cast<unsigned>(element_size))];
}

#endif

}  // namespace
}  // namespace headrace::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::kernels {

HWY_EXPORT(shuffle_loop);
HWY_EXPORT(transpose_loop);

ShuffleLoop find_shuffle_loop(int loads) { return HWY_DYNAMIC_DISPATCH(shuffle_loop)(loads); }

TransposeLoop find_transpose_loop(int element_size) {
  return HWY_DYNAMIC_DISPATCH(transpose_loop)(element_size);
}

}  // namespace headrace::kernels
#endif
