#include "kernels/audio/signal_loops.h"

#include <cmath>
#include <limits>
#include <numbers>

#include "core/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/audio/signal_loops.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/common/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::kernels::HWY_NAMESPACE {
namespace {

#if HEADRACE_HAS_VECTORS
// For normal, positive, finite numbers. With m from sqrt(1/2) to sqrt(2) and s = (m - 1) / (m + 1),
// ln m = 2 (s + s^3 / 3 + s^5 / 5 ...). Highway 1.0's Log takes 1.8 times as long.
HWY_INLINE hn::Vec<Floats> natural_log(hn::Vec<Floats> x) {
  const Floats d;
  const auto bits = hn::BitCast(Ints(), x), low = hn::BitCast(Ints(), hn::Set(d, 0.70710678f));
  const auto exponent = hn::ShiftRight<23>(hn::Sub(bits, low));
  const auto m = hn::BitCast(d, hn::Sub(bits, hn::ShiftLeft<23>(exponent)));
  const auto s = hn::Div(hn::Sub(m, hn::Set(d, 1)), hn::Add(m, hn::Set(d, 1))), s2 = hn::Mul(s, s);
  auto series = hn::MulAdd(s2, hn::Set(d, 2.f / 7), hn::Set(d, 2.f / 5));
  series = hn::MulAdd(s2, hn::MulAdd(s2, series, hn::Set(d, 2.f / 3)), hn::Set(d, 2));
  return hn::MulAdd(hn::ConvertTo(d, exponent), hn::Set(d, std::numbers::ln2_v<float>),
                    hn::Mul(s, series));
}
#endif

void decibels_vectors(const float* in, float* out, int64_t count, const DecibelParams& params,
                      float reference) {
  int64_t i = 0;
#if HEADRACE_HAS_VECTORS
  using Limits = std::numeric_limits<float>;
  const Floats d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  const auto divisor = hn::Set(d, reference), least = hn::Set(d, params.min_ratio);
  const auto factor = hn::Set(d, params.multiplier / std::numbers::ln10_v<float>);
  const auto cutoff = hn::Set(d, params.cutoff);
  for (; i + lanes <= count; i += lanes) {
    const auto ratio = hn::Div(load(in + i), divisor);
    const auto counts = hn::Gt(ratio, least);
    store(hn::IfThenElse(counts, hn::Mul(natural_log(ratio), factor), cutoff), out + i);
    const auto is_extreme =
        hn::Or(hn::Lt(ratio, hn::Set(d, Limits::min())), hn::Gt(ratio, hn::Set(d, Limits::max())));
    if (hn::AllFalse(d, hn::And(counts, is_extreme))) continue;
    for (int64_t k = i; k < i + lanes; k++) out[k] = params.decibels(in[k] / reference);
  }
#endif
  for (; i < count; i++) out[i] = params.decibels(in[i] / reference);
}

void preemphasis_vectors(const float* in, float* out, int64_t count, float coefficient) {
  int64_t i = 0;
#if HEADRACE_HAS_VECTORS
  const auto lanes = static_cast<int64_t>(hn::Lanes(Floats()));
  const auto factor = hn::Set(Floats(), -coefficient);
#pragma GCC unroll 4
  for (; i + lanes <= count; i += lanes) {
    store(hn::MulAdd(load(in + i - 1), factor, load(in + i)), out + i);
  }
#endif
  for (; i < count; i++) out[i] = std::fma(in[i - 1], -coefficient, in[i]);
}

void energies_vectors(const float* in, int64_t chunks, int length, double* energies) {
  for (int64_t chunk = 0; chunk < chunks; chunk++, in += length) {
#if HEADRACE_HAS_VECTORS
    const hn::CappedTag<double, 8> d;
    const hn::Rebind<float, decltype(d)> narrow;
    const auto lanes = static_cast<int>(hn::Lanes(d));
    auto even = hn::Zero(d), odd = hn::Zero(d);
    for (int i = 0; i < length; i += 2 * lanes) {
      const auto a = hn::PromoteTo(d, hn::LoadU(narrow, in + i));
      const auto b = hn::PromoteTo(d, hn::LoadU(narrow, in + i + lanes));
      even = hn::MulAdd(a, a, even);
      odd = hn::MulAdd(b, b, odd);
    }
    energies[chunk] = hn::GetLane(hn::SumOfLanes(d, hn::Add(even, odd)));
#else
    energies[chunk] = 0;
    for (int i = 0; i < length; i++) energies[chunk] += double{in[i]} * in[i];
#endif
  }
}

}  // namespace
}  // namespace headrace::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::kernels {

HWY_EXPORT(decibels_vectors);
HWY_EXPORT(preemphasis_vectors);
HWY_EXPORT(energies_vectors);

void decibels_loop(const float* in, float* out, int64_t count, const DecibelParams& params,
                   float reference) {
  HWY_DYNAMIC_DISPATCH(decibels_vectors)(in, out, count, params, reference);
}

void preemphasis_loop(const float* in, float* out, int64_t count, float coefficient) {
  HWY_DYNAMIC_DISPATCH(preemphasis_vectors)(in, out, count, coefficient);
}

void energies_loop(const float* in, int64_t chunks, int length, double* energies) {
  HWY_DYNAMIC_DISPATCH(energies_vectors)(in, chunks, length, energies);
}

}  // namespace headrace::kernels
#endif
