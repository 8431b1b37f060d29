// The colours of one site of a mosaic. `at(dy, dx)` reads a neighbour, up to two sites away.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "core/portable.h"
#include "kernels/color/debayer.h"
#include "kernels/color/debayer_gradients.h"
#include "kernels/common/border.h"

namespace headrace::kernels::bayer {

// OpenCV's, with 14 bits.
constexpr uint32_t kRedWeight = 4899, kGreenWeight = 9617, kBlueWeight = 1868;

// Four times the bilinear estimates.
template <class At>
HEADRACE_HOST_DEVICE Colors bilinear_sums(At at, bool is_green) {
  const int across = at(0, -1) + at(0, 1), down = at(-1, 0) + at(1, 0);
  if (is_green) return {2 * across, 4 * at(0, 0), 2 * down};
  return {4 * at(0, 0), across + down, at(-1, -1) + at(-1, 1) + at(1, -1) + at(1, 1)};
}

template <Demosaic kMethod, class At>
HEADRACE_HOST_DEVICE Colors interpolate(At at, bool is_green) {
  Colors sums = bilinear_sums(at, is_green);
  if (kMethod != Demosaic::kBilinear && !is_green) {
    const int across = 2 * (at(0, -1) + at(0, 1)), down = 2 * (at(-1, 0) + at(1, 0));
    if constexpr (kMethod == Demosaic::kEdgeAware) {
      sums.green = std::abs(at(0, -1) - at(0, 1)) > std::abs(at(-1, 0) - at(1, 0)) ? down : across;
    } else {
      const int bend_across = std::abs(at(0, 0) - ((at(0, -2) + at(0, 2)) >> 1));
      const int bend_down = std::abs(at(0, 0) - ((at(-2, 0) + at(2, 0)) >> 1));
      sums.green = bend_across == bend_down ? sums.green : bend_across < bend_down ? across : down;
    }
  }
  constexpr int kBias = kMethod == Demosaic::kChroma ? 0 : 2;
  return {(sums.own + kBias) >> 2, (sums.green + kBias) >> 2, (sums.other + kBias) >> 2};
}

constexpr int channels_of(Demosaic method) { return method == Demosaic::kGray ? 1 : 3; }

template <Demosaic kMethod, class At, class T>
HEADRACE_HOST_DEVICE void write_site(At at, bool is_green, bool in_blue_row, T* out) {
  if constexpr (kMethod == Demosaic::kGray) {
    const Colors sums = bilinear_sums(at, is_green);
    *out = (kRedWeight * (in_blue_row ? sums.other : sums.own) + kGreenWeight * sums.green +
            kBlueWeight * (in_blue_row ? sums.own : sums.other) + (1u << 15)) >>
           16;
  } else {
    Colors colors{};
    if constexpr (kMethod == Demosaic::kGradients) {
      colors = follow_gradients(at, is_green);
    } else {
      colors = interpolate<kMethod>(at, is_green);
    }
    out[0] = in_blue_row ? colors.other : colors.own;
    out[1] = colors.green;
    out[2] = in_blue_row ? colors.own : colors.other;
  }
}

template <class T>
struct Mosaic {
  const T* sites;
  int width, height;
  DebayerParams params;

  HEADRACE_HOST_DEVICE bool is_blue_row(int y) const { return (y & 1) == params.blue_row; }
  HEADRACE_HOST_DEVICE bool is_green(int y, int x) const {
    return is_blue_row(y) != ((x & 1) == params.blue_column);
  }

  // For any site, however near the edge.
  template <Demosaic kMethod>
  HEADRACE_HOST_DEVICE void write(int y, int x, T* out) const {
    // In OpenCV's methods the outermost pixels repeat their neighbours.
    if (kMethod != Demosaic::kChroma && kMethod != Demosaic::kGradients) {
      if (height > 2) y = std::max(1, std::min(y, height - 2));
      if (width > 2) x = std::max(1, std::min(x, width - 2));
    }
    const auto at = [&](int dy, int dx) -> int {
      // Mirroring about the outermost sites keeps the pattern.
      return sites[mirror_inside(y + dy, height) * width + mirror_inside(x + dx, width)];
    };
    write_site<kMethod>(at, is_green(y, x), is_blue_row(y), out);
  }
};

template <class T>
Mosaic<T> mosaic_of(const Job<DebayerParams>& job) {
  return {job.in.as<const T>(), static_cast<int>(job.in.shape[1]),
          static_cast<int>(job.in.shape[0]), job.params};
}

// Calls `visitor.operator()<T, kMethod>()`.
template <class Visitor>
void visit_method(DType dtype, Demosaic method, Visitor visitor) {
  const auto with = [&]<Demosaic kMethod>() {
    if (dtype == DType::kUint8) return visitor.template operator()<uint8_t, kMethod>();
    visitor.template operator()<uint16_t, kMethod>();
  };
  switch (method) {
    case Demosaic::kBilinear: return with.template operator()<Demosaic::kBilinear>();
    case Demosaic::kEdgeAware: return with.template operator()<Demosaic::kEdgeAware>();
    case Demosaic::kChroma: return with.template operator()<Demosaic::kChroma>();
    case Demosaic::kGray: return with.template operator()<Demosaic::kGray>();
    case Demosaic::kGradients: return visitor.template operator()<uint8_t, Demosaic::kGradients>();
  }
}

}  // namespace headrace::kernels::bayer
