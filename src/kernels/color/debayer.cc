// The rules of debayer_site.h in vectors, for all but the two outermost sites on each side.
#include "kernels/color/debayer.h"

#include <algorithm>
#include <utility>

#include "kernels/color/debayer_site.h"

#include "core/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/color/debayer.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/common/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::kernels::HWY_NAMESPACE {
namespace {

#if HEADRACE_HAS_VECTORS

// Means that never leave the lanes' own type. They round to nearest, or else down.
template <bool kRounds, class V>
HWY_INLINE V mean(V a, V b) {
  const V up = hn::AverageRound(a, b);
  return kRounds ? up : hn::Sub(up, hn::And(hn::Xor(a, b), hn::Set(hn::DFromV<V>(), 1)));
}

template <bool kRounds, class V>
HWY_INLINE V mean(V a, V b, V c, V d) {
  const V first = mean<kRounds>(a, b), second = mean<kRounds>(c, d);
  const V odd = hn::And(hn::Xor(first, second), hn::Set(hn::DFromV<V>(), 1));
  const V both = mean<kRounds>(first, second);
  return kRounds ? hn::Sub(both, hn::And(odd, hn::Or(hn::Xor(a, b), hn::Xor(c, d))))
                 : hn::Add(both, hn::And(odd, hn::And(hn::Xor(a, b), hn::Xor(c, d))));
}

template <class V>
HWY_INLINE V distance(V a, V b) {
  return hn::Or(hn::SaturatedSub(a, b), hn::SaturatedSub(b, a));
}

// Each of these does `kSites` sites from `site`, which is in an even column.

template <class T, Demosaic kMethod>
struct SiteRun {
  static constexpr hn::ScalableTag<T> d{};
  static constexpr int kSites = hn::MaxLanes(d);

  HWY_INLINE static void write(const T* site, int64_t width, bool starts_green, bool in_blue_row,
                               T* out) {
    constexpr bool kRounds = kMethod != Demosaic::kChroma;
    const auto at = [=](int dy, int dx) HWY_ATTR { return hn::LoadU(d, site + dy * width + dx); };
    const auto center = at(0, 0), left = at(0, -1), right = at(0, 1), up = at(-1, 0),
               below = at(1, 0);
    const auto across = mean<kRounds>(left, right), down = mean<kRounds>(up, below);
    auto green = mean<kRounds>(left, right, up, below);
    if constexpr (kMethod == Demosaic::kEdgeAware) {
      green = hn::IfThenElse(hn::Gt(distance(left, right), distance(up, below)), down, across);
    } else if constexpr (kMethod == Demosaic::kChroma) {
      const auto bend_across = distance(center, mean<false>(at(0, -2), at(0, 2)));
      const auto bend_down = distance(center, mean<false>(at(-2, 0), at(2, 0)));
      green = hn::IfThenElse(hn::Eq(bend_across, bend_down), green,
                             hn::IfThenElse(hn::Lt(bend_across, bend_down), across, down));
    }
    const auto corners = mean<kRounds>(at(-1, -1), at(-1, 1), at(1, -1), at(1, 1));
    const auto is_green =
        hn::Eq(hn::OddEven(hn::Set(d, 1), hn::Zero(d)), hn::Set(d, starts_green ? 0 : 1));
    auto red = hn::IfThenElse(is_green, across, center),
         blue = hn::IfThenElse(is_green, down, corners);
    if (in_blue_row) std::swap(red, blue);
    hn::StoreInterleaved3(red, hn::IfThenElse(is_green, center, green), blue, d, out);
  }
};

template <class T>
struct SiteRun<T, Demosaic::kGray> {
  static constexpr hn::ScalableTag<T> d{};
  static constexpr hn::ScalableTag<uint32_t> words{};
  static constexpr int kSites = hn::MaxLanes(d);

  // A pair of sites is one lane of twice the width, which has room for the sums.
  HWY_INLINE static void write(const T* site, int64_t width, bool starts_green, bool in_blue_row,
                               T* out) {
    const hn::RepartitionToWide<decltype(d)> pairs;
    constexpr int kBits = 8 * sizeof(T);
    const uint32_t own = in_blue_row ? bayer::kBlueWeight : bayer::kRedWeight;
    const uint32_t other = in_blue_row ? bayer::kRedWeight : bayer::kBlueWeight;
    const int green = starts_green ? 0 : 1;
    const auto at = [&](int dy, int dx) HWY_ATTR {
      return hn::And(hn::BitCast(pairs, hn::LoadU(d, site + dy * width + dx)),
                     hn::Set(pairs, (1 << kBits) - 1));
    };
    const auto row = [&](int dy, int x) HWY_ATTR { return hn::Add(at(dy, x - 1), at(dy, x + 1)); };
    const auto column = [&](int x) HWY_ATTR { return hn::Add(at(-1, x), at(1, x)); };
    const auto luma = [&](auto a, uint32_t a_weight, auto b, uint32_t b_weight, auto c,
                          uint32_t c_weight) HWY_ATTR {
      const auto sum = [&](auto part) HWY_ATTR {
        const auto term = [&](auto v, uint32_t weight) HWY_ATTR {
          return hn::Mul(part(hn::BitCast(words, v)), hn::Set(words, weight));
        };
        return hn::Add(hn::Add(term(a, a_weight), term(b, b_weight)),
                       hn::Add(term(c, c_weight), hn::Set(words, 1 << 15)));
      };
      if constexpr (sizeof(T) == 2) {
        return hn::ShiftRight<16>(sum([](auto v) HWY_ATTR { return v; }));
      } else {
        const auto even = sum([](auto v) HWY_ATTR { return hn::And(v, hn::Set(words, 0xFFFF)); });
        const auto odd = sum([](auto v) HWY_ATTR { return hn::ShiftRight<16>(v); });
        return hn::OddEven(hn::BitCast(pairs, odd), hn::BitCast(pairs, hn::ShiftRight<16>(even)));
      }
    };
    const int x = 1 - green;
    auto first = luma(at(0, green), 4 * bayer::kGreenWeight, row(0, green), 2 * own, column(green),
                      2 * other);
    auto second = luma(at(0, x), 4 * own, hn::Add(row(0, x), column(x)), bayer::kGreenWeight,
                       hn::Add(row(-1, x), row(1, x)), other);
    if (!starts_green) std::swap(first, second);
    hn::StoreU(hn::BitCast(d, hn::Or(first, hn::ShiftLeft<kBits>(second))), d, out);
  }
};

// The compiler vectorises this rule, given each kind of site in a plain array of a fixed size.
template <>
struct SiteRun<uint8_t, Demosaic::kGradients> {
  static constexpr int kPairs = 32, kSites = 2 * kPairs;
  using Sites = int16_t[5][2][kPairs + 2];  // by row, parity of the column, and pair
  using Pixels = int16_t[3][kPairs];

  template <int kParity, bool kIsGreen>
  HWY_FLATTEN HWY_NOINLINE static void estimate(const Sites& __restrict sites,
                                                Pixels& __restrict pixels) {
    for (int i = 0; i < kPairs; i++) {
      const auto at = [&](int dy, int dx) {
        return sites[dy + 2][(dx + kParity) & 1][i + (dx + kParity + 2) / 2];
      };
      const bayer::Colors colors = bayer::follow_gradients(at, kIsGreen);
      pixels[0][i] = colors.own;
      pixels[1][i] = colors.green;
      pixels[2][i] = colors.other;
    }
  }

  static void write(const uint8_t* site, int64_t width, bool starts_green, bool in_blue_row,
                    uint8_t* out) {
    Sites sites;
    const hn::ScalableTag<int16_t> d;
    const hn::Repartition<uint8_t, decltype(d)> bytes;
    const int lanes = hn::Lanes(d);
    for (int y = 0; y < 5; y++) {
      for (int next = 0; next < kPairs + 2; next += lanes) {
        const int i = std::min(next, kPairs + 2 - lanes);
        const auto pairs = hn::BitCast(d, hn::LoadU(bytes, site + (y - 2) * width + 2 * i - 2));
        hn::StoreU(hn::And(pairs, hn::Set(d, 255)), d, &sites[y][0][i]);
        hn::StoreU(hn::And(hn::ShiftRight<8>(pairs), hn::Set(d, 255)), d, &sites[y][1][i]);
      }
    }
    Pixels even, odd;
    if (starts_green) {
      estimate<0, true>(sites, even);
      estimate<1, false>(sites, odd);
    } else {
      estimate<0, false>(sites, even);
      estimate<1, true>(sites, odd);
    }
    const int red = in_blue_row ? 2 : 0;
    for (int i = 0; i < kPairs; i += lanes) {
      const auto channel = [&](int c) HWY_ATTR {
        return hn::BitCast(
            bytes, hn::Or(hn::LoadU(d, even[c] + i), hn::ShiftLeft<8>(hn::LoadU(d, odd[c] + i))));
      };
      hn::StoreInterleaved3(channel(red), channel(1), channel(2 - red), bytes, out + 6 * i);
    }
  }
};

#endif

template <class T, Demosaic kMethod>
void debayer_rows(const bayer::Mosaic<T> mosaic, T* out) {
  constexpr int kChannels = bayer::channels_of(kMethod);
  const int width = mosaic.width, height = mosaic.height;
  for (int y = 0; y < height; y++, out += int64_t{width} * kChannels) {
    int done_from = width, done_to = width;
#if HEADRACE_HAS_VECTORS
    using Run = SiteRun<T, kMethod>;
    const int last = width - 2 - Run::kSites;  // this run overlaps the one before it
    if (y >= 2 && y < height - 2 && last >= 2) {
      for (int next = 2; next < last + Run::kSites; next += Run::kSites) {
        const int64_t x = std::min(next, last);
        Run::write(mosaic.sites + y * width + x, width, mosaic.is_green(y, 0),
                   mosaic.is_blue_row(y), out + x * kChannels);
      }
      done_from = 2;
      done_to = last + Run::kSites;
    }
#endif
    for (int x = 0; x < width; x = x + 1 == done_from ? done_to : x + 1) {
      mosaic.template write<kMethod>(y, x, out + int64_t{x} * kChannels);
    }
  }
}

void debayer_job(const Job<DebayerParams>& job) {
  bayer::visit_method(job.in.dtype, job.params.method, [&]<class T, Demosaic kMethod>() {
    debayer_rows<T, kMethod>(bayer::mosaic_of<T>(job), job.out.as<T>());
  });
}

}  // namespace
}  // namespace headrace::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::kernels {

HWY_EXPORT(debayer_job);

void debayer(const Job<DebayerParams>& job) { HWY_DYNAMIC_DISPATCH(debayer_job)(job); }

}  // namespace headrace::kernels
#endif
