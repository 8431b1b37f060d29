// exp, log, pow and trigonometry on vectors of float32, within a few units in the last place.
// Include this after <hwy/highway.h>; it is compiled once for each target.
#if defined(HEADRACE_KERNELS_ARITHMETIC_TRANSCENDENTAL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEADRACE_KERNELS_ARITHMETIC_TRANSCENDENTAL_INL_H
#undef HEADRACE_KERNELS_ARITHMETIC_TRANSCENDENTAL_INL_H
#else
#define HEADRACE_KERNELS_ARITHMETIC_TRANSCENDENTAL_INL_H
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <limits>
#include <numbers>

#include "kernels/arithmetic/element.h"
#include "kernels/common/floats-inl.h"

#if HEADRACE_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace headrace::kernels::arithmetic::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Singles = hn::ScalableTag<float>;
using Doubles = hn::Repartition<double, Singles>;
using Vector = hn::Vec<Singles>;

template <Function kFunction>
constexpr bool kIsTranscendental = kFunction == Function::kPow ||
                                   (kFamily<kFunction> == Family::kReal && kIsCostly<kFunction> &&
                                    kFunction != Function::kRsqrt);

// Highway's functions hold for a range of arguments only, and never for NaN or infinity.
struct Approximation {
  Vector values;
  hn::Mask<Singles> holds;
};

// For results that must be exact where they can be, as log2(8) and 3 ** 2 are.
template <class Compute>
HWY_INLINE Vector in_doubles(Vector x, Vector y, Compute compute) {
  const Singles d;
  const hn::Half<Singles> half;
  const Doubles wide;
  const auto low = compute(hn::PromoteTo(wide, hn::LowerHalf(half, x)),
                           hn::PromoteTo(wide, hn::LowerHalf(half, y)));
  const auto high = compute(hn::PromoteTo(wide, hn::UpperHalf(half, x)),
                            hn::PromoteTo(wide, hn::UpperHalf(half, y)));
  return hn::Combine(d, hn::DemoteTo(half, high), hn::DemoteTo(half, low));
}

// These two give ten digits, for the range of floats only. With AVX2 or AVX-512, Highway 1.0's
// functions of doubles take twice as long, and those of floats miss most whole powers.
HWY_INLINE hn::Vec<Doubles> short_log2(hn::Vec<Doubles> x) {
  const Doubles d;
  const hn::RebindToUnsigned<Doubles> bits;
  const auto one = hn::Set(d, 1), large = hn::Set(d, 0x1p52);
  const auto lowest = hn::BitCast(bits, hn::Set(d, std::numbers::sqrt2 / 2));

  // x = mantissa * 2^exponent, with the mantissa between sqrt(1/2) and sqrt(2).
  const auto moved = hn::Add(hn::BitCast(bits, x), hn::Sub(hn::BitCast(bits, one), lowest));
  const auto biased = hn::Or(hn::BitCast(d, hn::ShiftRight<52>(moved)), large);
  const auto exponent = hn::Sub(biased, hn::Set(d, 0x1p52 + 1023));
  const auto fraction = hn::And(moved, hn::Set(bits, (uint64_t{1} << 52) - 1));
  const auto mantissa = hn::BitCast(d, hn::Add(fraction, lowest));

  // The series of 2 atanh(z) / ln 2.
  const auto z = hn::Div(hn::Sub(mantissa, one), hn::Add(mantissa, one)), square = hn::Mul(z, z);
  constexpr double kScale = 2 * std::numbers::log2e;
  auto sum = hn::Set(d, kScale / 11);
  HWY_UNROLL(5)
  for (int n = 9; n > 0; n -= 2) sum = hn::MulAdd(sum, square, hn::Set(d, kScale / n));
  return hn::MulAdd(sum, z, exponent);
}

HWY_INLINE hn::Vec<Doubles> short_exp2(hn::Vec<Doubles> x) {
  const Doubles d;
  const hn::RebindToUnsigned<Doubles> bits;
  const auto rounder = hn::Set(d, 0x1.8p52);  // adding it leaves the whole part in the low bits
  const auto bounded = hn::Min(hn::Max(x, hn::Set(d, -200)), hn::Set(d, 200));
  const auto whole = hn::Add(bounded, rounder);
  const auto rest = hn::Sub(bounded, hn::Sub(whole, rounder));

  // The series of exp(rest * ln 2).
  constexpr auto kTerms = [] {
    std::array<double, 9> terms{1};
    for (int n = 1; n < 9; n++) terms[n] = terms[n - 1] * std::numbers::ln2 / n;
    return terms;
  }();
  auto sum = hn::Set(d, kTerms[8]);
  HWY_UNROLL(8)
  for (int n = 7; n >= 0; n--) sum = hn::MulAdd(sum, rest, hn::Set(d, kTerms[n]));
  const auto exponent = hn::ShiftLeft<52>(hn::BitCast(bits, whole));
  return hn::BitCast(d, hn::Add(hn::BitCast(bits, sum), exponent));
}

// Functors, since a lambda would not get the target's attributes.
struct PositivePower {
  HWY_INLINE auto operator()(hn::Vec<Doubles> x, hn::Vec<Doubles> y) const {
    return short_exp2(hn::Mul(y, short_log2(x)));
  }
};

struct PositiveCubeRoot {
  HWY_INLINE auto operator()(hn::Vec<Doubles> x, hn::Vec<Doubles> /*unused*/) const {
    return PositivePower()(x, hn::Set(Doubles(), 1.0 / 3));
  }
};

struct ScaledLog {
  double scale;
  HWY_INLINE auto operator()(hn::Vec<Doubles> x, hn::Vec<Doubles> /*unused*/) const {
    return hn::Mul(short_log2(x), hn::Set(Doubles(), scale));
  }
};

// Keeps the sign of zero.
HWY_INLINE Vector unless_zero(Vector x, Vector values) {
  return hn::IfThenElse(hn::Eq(x, hn::Zero(Singles())), x, values);
}

HWY_INLINE hn::Mask<Singles> within(Vector x, float low, float high) {
  return hn::And(hn::Ge(x, hn::Set(Singles(), low)), hn::Le(x, hn::Set(Singles(), high)));
}

HWY_INLINE Approximation power(Vector x, Vector y) {
  const Singles d;
  const Vector zero = hn::Zero(d), half_y = hn::Mul(y, hn::Set(d, 0.5F));
  const Vector size =
      hn::IfThenZeroElse(hn::Eq(x, zero), in_doubles(hn::Abs(x), y, PositivePower()));
  const auto is_whole = hn::Eq(hn::Floor(y), y);
  const auto is_odd = hn::AndNot(hn::Eq(hn::Floor(half_y), half_y), is_whole);
  const auto is_real = hn::Or(hn::Gt(x, zero), is_whole);
  const auto by_zero = hn::And(hn::Eq(x, zero), hn::Le(y, zero));
  return {hn::IfThenElse(is_odd, hn::CopySignToAbs(size, x), size),
          hn::And(hn::AndNot(by_zero, hn::Or(is_real, hn::Eq(x, zero))),
                  hn::And(hn::IsFinite(x), hn::IsFinite(y)))};
}

HWY_INLINE Approximation angle(Vector y, Vector x) {
  const Singles d;
  const Vector slope = hn::Div(y, x), half_turn = hn::Set(d, std::numbers::pi_v<float>);
  const Vector acute = hn::Atan(d, hn::Abs(slope));
  const Vector size = hn::IfThenElse(hn::Lt(x, hn::Zero(d)), hn::Sub(half_turn, acute), acute);
  return {hn::CopySignToAbs(size, y), hn::And(hn::IsFinite(slope), hn::IsFinite(x))};
}

template <Function kFunction>
HWY_INLINE Approximation approximate(Vector x, [[maybe_unused]] Vector y) {
  using enum Function;
  constexpr double kLog10Of2 = std::numbers::ln2 / std::numbers::ln10;
  constexpr float kLeast = std::numeric_limits<float>::denorm_min();
  constexpr float kMost = std::numeric_limits<float>::max(), kBelowOne = 0x1.fffffep-1F;
  const Singles d;
  [[maybe_unused]] const auto is_positive = within(x, kLeast, kMost);
  [[maybe_unused]] const auto is_small_angle = within(x, -1000, 1000);

  if constexpr (kFunction == kPow || kFunction == kFpow) return power(x, y);
  if constexpr (kFunction == kAtan2) return angle(x, y);
  if constexpr (kFunction == kExp) return {hn::Exp(d, x), within(x, -kMost, 88)};
  if constexpr (kFunction == kLog) return {hn::Log(d, x), is_positive};
  if constexpr (kFunction == kLog2) return {in_doubles(x, x, ScaledLog{1}), is_positive};
  if constexpr (kFunction == kLog10) return {in_doubles(x, x, ScaledLog{kLog10Of2}), is_positive};
  if constexpr (kFunction == kSin) return {unless_zero(x, hn::Sin(d, x)), is_small_angle};
  if constexpr (kFunction == kCos) return {hn::Cos(d, x), is_small_angle};
  if constexpr (kFunction == kTan) {
    return {unless_zero(x, hn::Div(hn::Sin(d, x), hn::Cos(d, x))), is_small_angle};
  }
  if constexpr (kFunction == kAsin) return {hn::Asin(d, x), within(x, -1, 1)};
  if constexpr (kFunction == kAcos) return {hn::Acos(d, x), within(x, -1, 1)};
  if constexpr (kFunction == kAtan) return {hn::Atan(d, x), hn::IsFinite(x)};
  if constexpr (kFunction == kSinh) return {hn::Sinh(d, x), within(x, -87, 87)};
  if constexpr (kFunction == kTanh) return {hn::Tanh(d, x), hn::IsFinite(x)};
  if constexpr (kFunction == kAsinh) return {hn::Asinh(d, x), hn::IsFinite(x)};
  if constexpr (kFunction == kAcosh) return {hn::Acosh(d, x), within(x, 1, kMost)};
  if constexpr (kFunction == kAtanh) return {hn::Atanh(d, x), within(x, -kBelowOne, kBelowOne)};
  if constexpr (kFunction == kCbrt) {
    const Vector root = hn::CopySignToAbs(in_doubles(hn::Abs(x), x, PositiveCubeRoot()), x);
    return {unless_zero(x, root), hn::IsFinite(x)};
  }
  if constexpr (kFunction == kCosh) {
    const Vector growth = hn::Exp(d, hn::Abs(x)), half = hn::Set(d, 0.5F);
    return {hn::MulAdd(growth, half, hn::Div(half, growth)), within(x, -87, 87)};
  }
}

// The C library takes the lanes that are out of range. A result thus depends on nothing but its own
// arguments: not on its neighbours, nor on its place in the sample.
template <Function kFunction>
HWY_NOINLINE void approximate_vectors(const float* a, const float* b, float* out, int64_t count) {
  const Singles d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  for (int64_t i = 0; i < count; i += lanes) {
    const auto [values, holds] = approximate<kFunction>(hn::LoadU(d, a + i), hn::LoadU(d, b + i));
    hn::StoreU(values, d, out + i);
    if (HWY_LIKELY(hn::AllTrue(d, holds))) continue;
    uint8_t bits[8];
    hn::StoreMaskBits(d, holds, bits);
    for (int64_t lane = 0; lane < lanes; lane++) {
      if ((bits[lane / 8] >> lane % 8 & 1) != 0) continue;
      out[i + lane] = apply_to_floats<kFunction>(a[i + lane], b[i + lane]);
    }
  }
}

template <Function kFunction>
void approximate_all(const void* const* operands, void* out, int64_t count) {
  const auto* a = static_cast<const float*>(operands[0]);
  const auto* b = static_cast<const float*>(operands[kArity<kFunction> - 1]);
  auto* results = static_cast<float*>(out);
  const int64_t rest = count % static_cast<int64_t>(hn::Lanes(Singles())), whole = count - rest;
  approximate_vectors<kFunction>(a, b, results, whole);
  if (rest == 0) return;

  float last[3][hn::MaxLanes(Singles())] = {};
  std::copy_n(a + whole, rest, last[0]);
  std::copy_n(b + whole, rest, last[1]);
  approximate_vectors<kFunction>(last[0], last[1], last[2], rest);
  std::copy_n(last[2], rest, results + whole);
}

}  // namespace headrace::kernels::arithmetic::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
#endif
