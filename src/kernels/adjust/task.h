// One image's adjustment, pixel by pixel, on both devices.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/adjust/adjust.h"
#include "kernels/adjust/colors.h"

namespace headrace::kernels::adjusting {

// Where a filter reads along one axis. At a whole position it has one tap.
struct Taps {
  int first, count;
  float weights[4];

  // `position` counts from the first pixel's centre, and is at least -0.5.
  static HEADRACE_HOST_DEVICE Taps at(double position, Interpolation filter) {
    const int before = static_cast<int>(position + 1) - 1;
    const auto d = static_cast<float>(position - before);
    if (d == 0) return {before, 1, {1}};
    if (filter != Interpolation::kCubic) return {before, 2, {1 - d, d}};
    // The cubic of Pillow's transforms, which is not that of its resize.
    const float e = 1 - d, de = product(d, e);
    const float outer_first = product(de, e), outer_last = product(de, d);
    return {before - 1, 4, {-outer_first, e + outer_first, d + outer_last, -outer_last}};
  }
};

// Pillow cuts fractions off. This keeps a flat area from falling a level by rounding in float.
constexpr float kSumStart = 0x1p-12f;

template <int kChannels>
struct Task {
  const uint8_t* in;
  uint8_t* out;
  int height, width, out_height, out_width;
  AdjustParams params;
  const uint8_t* tables = nullptr;

  static Task of(const Job<AdjustParams>& job) {
    const auto extent = [](const View& view, int axis) {
      return static_cast<int>(view.shape[axis]);
    };
    return {job.in.as<const uint8_t>(), job.out.as<uint8_t>(), extent(job.in, 0), extent(job.in, 1),
            extent(job.out, 0),         extent(job.out, 1),    job.params};
  }

  HEADRACE_HOST_DEVICE const uint8_t* pixel(int y, int x) const {
    return in + (y * width + x) * kChannels;
  }

  static HEADRACE_HOST_DEVICE void put(const uint8_t* from, uint8_t* to) {
    for (int c = 0; c < kChannels; c++) to[c] = from[c];
  }

  template <class Change>
  static HEADRACE_HOST_DEVICE void recolor(const uint8_t* from, uint8_t* to, Change change) {
    if constexpr (kChannels == 1) {
      *to = *from;
    } else {
      const Rgb color = change(Rgb{from[0], from[1], from[2]});
      to[0] = color.r, to[1] = color.g, to[2] = color.b;
    }
  }

  // For a byte that is not on the image's edge.
  HEADRACE_HOST_DEVICE int sharpened(const uint8_t* at) const {
    const auto three = [](const uint8_t* mid) { return mid[-kChannels] + *mid + mid[kChannels]; };
    const int pitch = width * kChannels;
    const int sum = three(at - pitch) + three(at) + three(at + pitch) + 4 * *at;
    return enhance((sum + 6) / 13, *at, params.value);
  }

  HEADRACE_HOST_DEVICE void sharpen(int y, int x, uint8_t* to) const {
    if (y == 0 || x == 0 || y == height - 1 || x == width - 1) return put(pixel(y, x), to);
    for (int c = 0; c < kChannels; c++) to[c] = sharpened(pixel(y, x) + c);
  }

  // Of the output pixel's centre in the input. Returns whether that is inside.
  HEADRACE_HOST_DEVICE bool locate(int y, int x, double& row, double& column) const {
    const auto line = [&](double a, double b, double c) {
      return product(a, x + 0.5) + product(b, y + 0.5) + c;
    };
    const auto& m = params.map;
    column = line(m[0], m[1], m[2]), row = line(m[3], m[4], m[5]);
    if (params.kind == Adjustment::kPerspective) {
      const double depth = line(m[6], m[7], 1);
      column /= depth, row /= depth;
    }
    return column >= 0 && column < width && row >= 0 && row < height;
  }

  HEADRACE_HOST_DEVICE void interpolate(const Taps& rows, const Taps& columns, uint8_t* to) const {
    float sums[kChannels];
    for (float& sum : sums) sum = kSumStart;
    HEADRACE_UNROLL
    for (int i = 0; i < 4; i++) {
      if (i == rows.count) break;
      float line[kChannels] = {};
      HEADRACE_UNROLL
      for (int k = 0; k < 4; k++) {
        if (k == columns.count) break;
        const uint8_t* from =
            pixel(clamp_inside(rows.first + i, height), clamp_inside(columns.first + k, width));
        for (int c = 0; c < kChannels; c++)
          line[c] = std::fma(columns.weights[k], static_cast<float>(from[c]), line[c]);
      }
      for (int c = 0; c < kChannels; c++) sums[c] = std::fma(rows.weights[i], line[c], sums[c]);
    }
    for (int c = 0; c < kChannels; c++) to[c] = clip_level(static_cast<int>(sums[c]));
  }

  HEADRACE_HOST_DEVICE void warp(int y, int x, uint8_t* to) const {
    double row = 0, column = 0;
    if (!locate(y, x, row, column)) return put(params.bytes.data(), to);
    if (params.filter == Interpolation::kNearest) {
      return put(pixel(static_cast<int>(row), static_cast<int>(column)), to);
    }
    interpolate(Taps::at(row - 0.5, params.filter), Taps::at(column - 0.5, params.filter), to);
  }

  HEADRACE_HOST_DEVICE void pad(int y, int x, uint8_t* to) const {
    put(pixel(inside(y + static_cast<int>(params.map[5]), height, params.border),
              inside(x + static_cast<int>(params.map[2]), width, params.border)),
        to);
  }

  HEADRACE_HOST_DEVICE int64_t items() const { return int64_t{out_height} * out_width; }

  HEADRACE_HOST_DEVICE void operator()(int64_t item) const {
    const int index = static_cast<int>(item);
    uint8_t* to = out + index * kChannels;
    const auto own = [&] { return in + index * kChannels; };
    const float value = params.value;
    switch (params.kind) {
      case Adjustment::kKeep: return put(own(), to);
      case Adjustment::kSaturation:
        return recolor(own(), to, [=](Rgb c) { return saturate(c, value); });
      case Adjustment::kHue: return recolor(own(), to, [=](Rgb c) { return turn_hue(c, value); });
      case Adjustment::kPreciseHue:
        return recolor(own(), to, [=](Rgb c) { return turn_hue_precisely(c, value); });
      case Adjustment::kPermute:
        for (int c = 0; c < kChannels; c++) to[c] = own()[params.bytes[c] % kChannels];
        return;
      case Adjustment::kSharpness: return sharpen(index / width, index % width, to);
      case Adjustment::kAffine:
      case Adjustment::kPerspective: return warp(index / width, index % width, to);
      case Adjustment::kPad: return pad(index / out_width, index % out_width, to);
      default:
        for (int c = 0; c < kChannels; c++) to[c] = tables[c * kByteLevels + own()[c]];
    }
  }
};

}  // namespace headrace::kernels::adjusting
