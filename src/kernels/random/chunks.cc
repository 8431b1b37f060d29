#include "kernels/random/chunks.h"

#include <algorithm>

#include "kernels/random/draws.h"

#include "core/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/random/chunks.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

#include "kernels/common/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::kernels::noise::HWY_NAMESPACE {
namespace {

#if HEADRACE_HAS_VECTORS

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using Ints = hn::RebindToSigned<Floats>;
using Words = hn::RebindToUnsigned<Floats>;
using Pairs = hn::Repartition<uint64_t, Floats>;
using PairVector = hn::Vec<Pairs>;

// A round of core/random.h. Each word is the low half of a 64-bit lane, which is all that the
// multiplication reads, so the high halves may hold anything.
HWY_INLINE void philox_round(PairVector& c0, PairVector& c1, PairVector& c2, PairVector& c3,
                             PairVector k0, PairVector k1) {
  const Words d;
  const auto first = hn::MulEven(hn::BitCast(d, c0), hn::Set(d, 0xD2511F53));
  const auto second = hn::MulEven(hn::BitCast(d, c2), hn::Set(d, 0xCD9E8D57));
  c0 = hn::Xor(hn::ShiftRight<32>(second), hn::Xor(c1, k0)), c1 = second;
  c2 = hn::Xor(hn::ShiftRight<32>(first), hn::Xor(c3, k1)), c3 = first;
}

HWY_INLINE void store_blocks(PairVector c0, PairVector c1, PairVector c2, PairVector c3,
                             uint32_t* out) {
  const auto join = [](PairVector low, PairVector high) HWY_ATTR {
    const auto shifted = hn::BitCast(Words(), hn::ShiftLeft<32>(high));
    return hn::BitCast(Pairs(), hn::OddEven(shifted, hn::BitCast(Words(), low)));
  };
  hn::StoreInterleaved2(join(c0, c1), join(c2, c3), Pairs(), reinterpret_cast<uint64_t*>(out));
}

void fill_words(uint64_t stream, int64_t first, int count, Chunk<uint32_t>& words) {
  const Pairs d;
  const int lanes = static_cast<int>(hn::Lanes(d)), step = lanes * kBlockWords;
  uint64_t keys[10][2];
  for (uint64_t round = 0; round < 10; round++) {
    keys[round][0] = stream + round * 0x9E3779B9;
    keys[round][1] = (stream >> 32) + round * 0xBB67AE85;
  }
  const auto lane_numbers = hn::Iota(d, 0);
  // Two sets of blocks at a time hide the latency of the multiplications.
  for (int i = 0; i < count; i += 2 * step) {
    auto a2 = hn::Add(lane_numbers, hn::Set(d, (first + i) / kBlockWords));
    auto b2 = hn::Add(a2, hn::Set(d, lanes));
    auto a3 = hn::ShiftRight<32>(a2), b3 = hn::ShiftRight<32>(b2);
    auto a0 = hn::Zero(d), a1 = a0, b0 = a0, b1 = a0;
#pragma GCC unroll 10
    for (const auto& key : keys) {
      const auto k0 = hn::Set(d, key[0]), k1 = hn::Set(d, key[1]);
      philox_round(a0, a1, a2, a3, k0, k1);
      philox_round(b0, b1, b2, b3, k0, k1);
    }
    store_blocks(a0, a1, a2, a3, &words[i]);
    store_blocks(b0, b1, b2, b3, &words[i + step]);
  }
}

void fill_normals(const Chunk<uint32_t>& words, int count, Chunk<float>& normals) {
  const Floats d;
  const Words u;
  const auto set = [d](float value) HWY_ATTR { return hn::Set(d, value); };
  const auto as_float = [d](hn::Vec<Words> word)
                            HWY_ATTR { return hn::ConvertTo(d, hn::BitCast(Ints(), word)); };
  for (int i = 0; i < count; i += 2 * hn::Lanes(d)) {
    hn::Vec<Words> radius_word, angle_word;
    hn::LoadInterleaved2(u, &words[i], radius_word, angle_word);
    const auto odd = hn::Or(hn::ShiftRight<1>(radius_word), hn::Set(u, 1));
    const auto length =
        hn::Sqrt(hn::Mul(set(-2), hn::Log(d, hn::Mul(as_float(odd), set(0x1p-31f)))));
    const auto radius = hn::Xor(length, hn::BitCast(d, hn::ShiftLeft<31>(angle_word)));

    const auto a = hn::Mul(as_float(angle_word), set(kQuarterTurnPerWord)), a2 = hn::Mul(a, a);
    const auto series = [&](float c2, float c4, float c6, float c8) HWY_ATTR {
      const auto tail = hn::MulAdd(a2, hn::MulAdd(a2, set(c8), set(c6)), set(c4));
      return hn::Mul(radius, hn::MulAdd(a2, hn::MulAdd(a2, tail, set(c2)), set(1)));
    };
    const auto y = hn::Mul(a, series(kSin3, kSin5, kSin7, kSin9));
    const auto x = series(kCos2, kCos4, kCos6, kCos8);
    const auto swaps = hn::RebindMask(d, hn::TestBit(angle_word, hn::Set(u, 2)));
    hn::StoreInterleaved2(hn::IfThenElse(swaps, y, x), hn::IfThenElse(swaps, x, y), d, &normals[i]);
  }
}

void fill_poisson(const Chunk<uint32_t>& words, const Chunk<float>& rates, int count,
                  Chunk<float>& counts) {
  const Floats d;
  const auto zero = hn::Zero(d), one = hn::Set(d, 1);
  for (int i = 0; i < count; i += hn::Lanes(d)) {
    const auto given = hn::Load(d, &rates[i]);
    const auto is_small = hn::And(hn::Gt(given, zero), hn::Le(given, hn::Set(d, kMaxSummedRate)));
    const auto rate = hn::IfThenElseZero(is_small, given);
    const auto bits = hn::BitCast(Ints(), hn::ShiftRight<8>(hn::Load(Words(), &words[i])));
    auto chance = hn::Exp(d, hn::Neg(rate)), found = zero;
    auto left = hn::MulSub(hn::ConvertTo(d, bits), hn::Set(d, kUnitPerWord), chance);
    for (int k = 1; k <= kMaxSummedCount; k++) {
      const auto goes_on = hn::Ge(left, zero);
      if (hn::AllFalse(d, goes_on)) break;
      found = hn::Add(found, hn::IfThenElseZero(goes_on, one));
      // Lanes that are done drop to 0, instead of dwindling into slow subnormal numbers.
      const auto ratio = hn::Mul(rate, hn::Set(d, 1.f / static_cast<float>(k)));
      chance = hn::Mul(chance, hn::IfThenElseZero(goes_on, ratio));
      left = hn::Sub(left, chance);
    }
    hn::Store(found, d, &counts[i]);
  }
}

#else

void fill_words(uint64_t stream, int64_t first, int count, Chunk<uint32_t>& words) {
  for (int i = 0; i < count; i += kBlockWords) {
    std::copy_n(words_of(stream, (first + i) / kBlockWords).at, kBlockWords, &words[i]);
  }
}

void fill_normals(const Chunk<uint32_t>& words, int count, Chunk<float>& normals) {
  for (int i = 0; i < count; i += 2)
    normal_pair(words[i], words[i + 1], normals[i], normals[i + 1]);
}

void fill_poisson(const Chunk<uint32_t>& words, const Chunk<float>& rates, int count,
                  Chunk<float>& counts) {
  for (int i = 0; i < count; i++) {
    counts[i] = rates[i] <= kMaxSummedRate ? small_poisson(rates[i], words[i]) : 0;
  }
}

#endif

}  // namespace
}  // namespace headrace::kernels::noise::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::kernels::noise {

HWY_EXPORT(fill_words);
HWY_EXPORT(fill_normals);
HWY_EXPORT(fill_poisson);

void draw_words(uint64_t stream, int64_t first, int count, Chunk<uint32_t>& words) {
  HWY_DYNAMIC_DISPATCH(fill_words)(stream, first, count, words);
}
void words_to_normals(const Chunk<uint32_t>& words, int count, Chunk<float>& normals) {
  HWY_DYNAMIC_DISPATCH(fill_normals)(words, count, normals);
}
void words_to_poisson(const Chunk<uint32_t>& words, const Chunk<float>& rates, int count,
                      Chunk<float>& counts) {
  HWY_DYNAMIC_DISPATCH(fill_poisson)(words, rates, count, counts);
}

}  // namespace headrace::kernels::noise
#endif
