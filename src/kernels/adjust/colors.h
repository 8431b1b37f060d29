// Pillow's colour arithmetic, on both devices.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/portable.h"
#include "kernels/adjust/adjust.h"
#include "kernels/color/lookup.h"

namespace headrace::kernels::adjusting {

struct Rgb {
  int r, g, b;
};

// Never merged into a sum. On the host a compiler option sees to that, so that loops vectorise.
template <class T>
HEADRACE_HOST_DEVICE T product(T a, T b) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) == sizeof(float)) {
    return __fmul_rn(a, b);
  } else {
    return __dmul_rn(a, b);
  }
#else
  return a * b;
#endif
}

HEADRACE_HOST_DEVICE int clip_level(int level) { return std::min(std::max(level, 0), 255); }

// From `plain` at a factor of 0 to `level` at 1, and beyond.
HEADRACE_HOST_DEVICE int enhance(int plain, int level, float factor) {
  const float step = product(factor, static_cast<float>(level - plain));
  return clip_level(static_cast<int>(static_cast<float>(plain) + step));
}

template <class T>
HEADRACE_HOST_DEVICE T weigh_luma(T r, T g, T b) {
  return r * 19595 + g * 38470 + b * 7471;
}

HEADRACE_HOST_DEVICE Rgb saturate(Rgb in, float factor) {
  const int gray = (weigh_luma(in.r, in.g, in.b) + 0x8000) >> 16;
  return {enhance(gray, in.r, factor), enhance(gray, in.g, factor), enhance(gray, in.b, factor)};
}

// `hue` is in sixths of a turn, from 0 to 6.
HEADRACE_HOST_DEVICE Rgb from_hsv(float hue, float saturation, int value) {
  const float chroma = product(saturation, static_cast<float>(value));
  const auto level = [=](float start) {
    const float turned = start + hue, place = turned >= 6 ? turned - 6 : turned;
    const float share = std::max(std::min(std::min(place, 4 - place), 1.f), 0.f);
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative, and lround would not vectorise
    return static_cast<int>(static_cast<float>(value) - product(chroma, share) + 0.5f);
  };
  return {level(5), level(3), level(1)};
}

// In turns, from 0 to 1. Pillow keeps floats, and takes these steps in double.
HEADRACE_HOST_DEVICE float hue_of(Rgb in, int most, int chroma) {
  const bool is_red = in.r == most, is_green = in.g == most;
  const int rising = is_red ? in.g : is_green ? in.b : in.r;
  const int falling = is_red ? in.b : is_green ? in.r : in.g;
  const auto divisor = static_cast<float>(std::max(chroma, 1));
  const double sector = is_red ? 0 : is_green ? 2 : 4;
  const auto sixths = static_cast<float>(sector + static_cast<float>(most - falling) / divisor -
                                         static_cast<float>(most - rising) / divisor);
  const double turns = sixths / 6.0 + 1;
  return static_cast<float>(turns >= 1 ? turns - 1 : turns);
}

// Through whole levels of hue and saturation, which shifts colours a little even for no turn.
HEADRACE_HOST_DEVICE Rgb turn_hue(Rgb in, float turn) {
  const int most = std::max(in.r, std::max(in.g, in.b));
  const int chroma = most - std::min(in.r, std::min(in.g, in.b));
  const float saturation = static_cast<float>(chroma) / static_cast<float>(std::max(most, 1));
  const int hue =
      (static_cast<int>(hue_of(in, most, chroma) * 255.0) + static_cast<int>(turn * 255.0)) & 255;
  return from_hsv(product(static_cast<float>(hue), 6.f / 255),
                  product(static_cast<float>(static_cast<int>(saturation * 255.0)), 1.f / 255),
                  most);
}

// As torchvision does it on tensors.
HEADRACE_HOST_DEVICE Rgb turn_hue_precisely(Rgb in, float turn) {
  const int most = std::max(in.r, std::max(in.g, in.b));
  const int chroma = most - std::min(in.r, std::min(in.g, in.b));
  const float turns = hue_of(in, most, chroma) + turn;
  return from_hsv(product(turns < 0    ? turns + 1
                          : turns >= 1 ? turns - 1
                                       : turns,
                          6.f),
                  static_cast<float>(chroma) / static_cast<float>(std::max(most, 1)), most);
}

// What a table needs to know of one channel's histogram.
struct LevelSummary {
  int lowest = 0, highest = 0;
  uint32_t pixels = 0, at_highest = 0;
  uint64_t sum = 0;

  static HEADRACE_HOST_DEVICE LevelSummary of(const uint32_t* counts) {
    LevelSummary summary;
    for (int level = 0; level < kByteLevels; level++) {
      if (counts[level] == 0) continue;
      if (summary.pixels == 0) summary.lowest = level;
      summary.highest = level, summary.at_highest = counts[level];
      summary.pixels += counts[level];
      summary.sum += uint64_t{counts[level]} * level;
    }
    return summary;
  }
};

// Pillow rounds each pixel's gray first, so rarely this is one level off.
HEADRACE_HOST_DEVICE int mean_gray(const LevelSummary* channels, int count) {
  const uint64_t sum = count == 1 ? channels[0].sum << 16
                                  : weigh_luma(channels[0].sum, channels[1].sum, channels[2].sum);
  return static_cast<int>((sum / channels[0].pixels + 0x8000) >> 16);
}

// `darker` pixels of the channel are below `level`, and `gray` is the image's mean.
HEADRACE_HOST_DEVICE int table_entry(const AdjustParams& params, int level,
                                     const LevelSummary& channel, uint32_t darker, int gray) {
  const int whole = static_cast<int>(params.value);
  switch (params.kind) {
    case Adjustment::kInvert: return 255 - level;
    case Adjustment::kPosterize: return level & (0xFF00 >> whole);
    case Adjustment::kSolarize:
      return static_cast<float>(level) < params.value ? level : 255 - level;
    case Adjustment::kSolarizeAdd: return level < 128 ? clip_level(level + whole) : level;
    case Adjustment::kBrightness: return enhance(0, level, params.value);
    case Adjustment::kContrast: return enhance(gray, level, params.value);
    case Adjustment::kAutoContrast: {
      if (channel.highest == channel.lowest) return level;
      const double scale = 255.0 / (channel.highest - channel.lowest);
      return clip_level(static_cast<int>(product(static_cast<double>(level), scale) -
                                         product(static_cast<double>(channel.lowest), scale)));
    }
    default: {
      const uint32_t step = (channel.pixels - channel.at_highest) / 255;
      return step == 0 ? level : static_cast<int>(std::min((step / 2 + darker) / step, 255u));
    }
  }
}

}  // namespace headrace::kernels::adjusting
