// Pillow's passes on the CPU. Its weights need 32-bit products.
#include <algorithm>
#include <cstring>

#include "core/pool.h"
#include "kernels/resample/pillow.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/resample/pillow_passes.cc"
#include "core/simd_targets.h"

#include <hwy/foreach_target.h>  // must precede highway.h
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::kernels::resampling::HWY_NAMESPACE {
namespace {

#if HEADRACE_HAS_VECTORS

namespace hn = hwy::HWY_NAMESPACE;
using Sums = hn::ScalableTag<int32_t>;
using Levels = hn::Rebind<uint8_t, Sums>;
constexpr int kSumLanes = hn::MaxLanes(Sums()), kLinesAtOnce = kSumLanes / 4;
constexpr int kRunStep = 4 * kSumLanes;

HWY_INLINE void store_levels(hn::Vec<Sums> sums, uint8_t* out) {
  hn::StoreU(hn::DemoteTo(Levels(), hn::ShiftRight<kPillowBits>(sums)), Levels(), out);
}

// For an `inner` of at least kRunStep, whose bytes share their weights.
void blend_long_runs(const PillowPass pass) {
  const Sums d;
  uint8_t* out = pass.out;
  for (int line = 0; line < pass.outer; line++) {
    for (int output = 0; output < pass.out_size; output++, out += pass.inner) {
      const PillowWindow window = pass.windows[output];
      const int32_t* weights = pass.weights + int64_t{output} * pass.pitch;
      const uint8_t* in = pass.in + line * pass.in_outer_stride + window.start * pass.in_stride;
      for (int64_t next = 0; next < pass.inner; next += kRunStep) {
        const int64_t i = std::min<int64_t>(next, pass.inner - kRunStep);  // the last overlaps
        auto a = hn::Set(d, kPillowRounding), b = a, c = a, e = a;
        const uint8_t* run = in + i;
        for (int k = 0; k < window.taps; k++, run += pass.in_stride) {
          const auto weight = hn::Set(d, weights[k]);
          const auto term = [&](int part) HWY_ATTR {
            return hn::Mul(hn::PromoteTo(d, hn::LoadU(Levels(), run + part * kSumLanes)), weight);
          };
          a += term(0), b += term(1), c += term(2), e += term(3);
        }
        store_levels(a, out + i);
        store_levels(b, out + i + kSumLanes);
        store_levels(c, out + i + 2 * kSumLanes);
        store_levels(e, out + i + 3 * kSumLanes);
      }
    }
  }
}

// Each 128-bit block from its own line.
template <class D>
HWY_INLINE hn::Vec<D> load_lines(D d, const uint8_t* first, int64_t pitch) {
  constexpr int kCount = hn::MaxLanes(D()) / 16;
  if constexpr (kCount == 1) {
    return hn::LoadU(d, first);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_lines(half, first + kCount / 2 * pitch, pitch),
                       load_lines(half, first, pitch));
  }
}

// For packed pixels of up to four channels. A block holds a pixel, and a round takes four taps.
// Lines pass through padded copies, so that whole blocks and words may reach past their ends.
void blend_pixels(const PillowPass pass) {
  const Sums d;
  const hn::Repartition<uint8_t, Sums> bytes;
  const int64_t channels = pass.inner;
  const int64_t in_bytes = pass.in_size * channels, out_bytes = pass.out_size * channels;
  const int64_t in_pitch = in_bytes + 16, out_pitch = out_bytes + 4;
  const auto memory = scratch<uint8_t>(kLinesAtOnce * (in_pitch + out_pitch));
  uint8_t *in = memory.data(), *out = in + kLinesAtOnce * in_pitch;
  std::fill(in, out, 0);

  // A byte whose index has its top bit set becomes zero.
  const auto lane = hn::And(hn::Iota(d, 0), hn::Set(d, 3));
  const auto widening = [&](int tap) HWY_ATTR {
    return hn::Add(lane, hn::Set(d, static_cast<int32_t>(0x80808000 + tap * channels)));
  };
  const hn::Vec<Sums> picks[] = {widening(0), widening(1), widening(2), widening(3)};

  for (int64_t line = 0; line < pass.outer; line += kLinesAtOnce) {
    const int64_t lines = std::min<int64_t>(kLinesAtOnce, pass.outer - line);
    for (int i = 0; i < lines; i++) {
      std::memcpy(in + i * in_pitch, pass.in + (line + i) * pass.in_outer_stride, in_bytes);
    }
    const int32_t* weights = pass.weights;
    for (int output = 0; output < pass.out_size; output++, weights += pass.pitch) {
      const PillowWindow window = pass.windows[output];
      auto sums = hn::Set(d, kPillowRounding);
      for (int k = 0; k < window.taps; k += 4) {
        const auto pixels =
            hn::BitCast(d, load_lines(bytes, in + (window.start + k) * channels, in_pitch));
        const auto term = [&](int tap) HWY_ATTR {
          return hn::Mul(hn::TableLookupBytesOr0(pixels, picks[tap]), hn::Set(d, weights[k + tap]));
        };
        sums += (term(0) + term(1)) + (term(2) + term(3));
      }
      uint8_t levels[kSumLanes];
      store_levels(sums, levels);
      HWY_UNROLL(4)
      for (int i = 0; i < kLinesAtOnce; i++) {
        std::memcpy(out + i * out_pitch + output * channels, levels + 4 * i, 4);
      }
    }
    for (int i = 0; i < lines; i++) {
      std::memcpy(pass.out + (line + i) * out_bytes, out + i * out_pitch, out_bytes);
    }
  }
}

#endif

void blend_like_pillow(const PillowPass& pass) {
#if HEADRACE_HAS_VECTORS
  if (pass.inner >= kRunStep) return blend_long_runs(pass);
  if (pass.inner <= 4 && pass.in_stride == pass.inner) return blend_pixels(pass);
#endif
  for (int line = 0; line < pass.outer; line++) {
    for (int output = 0; output < pass.out_size; output++) {
      for (int first = 0; first < pass.inner; first += 4) {
        pass.make_bytes(line, output, first, std::min(pass.inner - first, 4));
      }
    }
  }
}

}  // namespace
}  // namespace headrace::kernels::resampling::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::kernels::resampling {

HWY_EXPORT(blend_like_pillow);

void run_pillow_pass(const PillowPass& pass) { HWY_DYNAMIC_DISPATCH(blend_like_pillow)(pass); }

}  // namespace headrace::kernels::resampling
#endif
