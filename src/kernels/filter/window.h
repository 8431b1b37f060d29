// The geometry that all neighbourhood filters share.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/portable.h"
#include "core/tensor.h"

namespace headrace::kernels::filter {

// A volume with its channels last. An image has a depth of 1, and a signal a height of 1 too.
struct Extents {
  int depth = 1, height = 1, width = 1, channels = 1;

  // The first `axes` axes of the view are spatial, and a further one holds the channels.
  static Extents of(const View& view, int axes) {
    const auto extent = [&](int axis) {
      return axis >= 0 && axis < view.rank() ? static_cast<int>(view.shape[axis]) : 1;
    };
    return {extent(axes - 3), extent(axes - 2), extent(axes - 1), extent(axes)};
  }

  HEADRACE_HOST_DEVICE int row() const { return width * channels; }
  HEADRACE_HOST_DEVICE int plane() const { return height * row(); }
  HEADRACE_HOST_DEVICE int volume() const { return depth * plane(); }
};

// Kernels count in `int`, and these leave room to add a window to any position.
constexpr int64_t kMaxElements = int64_t{1} << 30, kMaxWindowElements = int64_t{1} << 26;

// What lies to the left of "abcd".
enum class Border {
  kMirror,    // dcb|abcd
  kReflect,   // cba|abcd
  kWrap,      // bcd|abcd
  kClamp,     // aaa|abcd
  kConstant,  // the window's `fill`
};

// The position in [0, size) that stands for `position`, or -1 for the constant.
HEADRACE_HOST_DEVICE int inside(int position, int size, Border border) {
  if (position >= 0 && position < size) return position;
  if (border == Border::kConstant) return -1;
  if (border == Border::kClamp || size == 1) return position < 0 ? 0 : size - 1;
  if (border == Border::kWrap) return (position % size + size) % size;
  const unsigned repeats_edge = border == Border::kReflect ? 1 : 0;
  const unsigned period = 2 * (size - 1 + repeats_edge);
  const unsigned phase = (position < 0 ? -position - repeats_edge : position) % period;
  return static_cast<int>(std::min(phase, period - repeats_edge - phase));
}

// Along one axis, output i is made of the inputs from i - anchor to i - anchor + size - 1.
struct Reach {
  int size = 1, anchor = 0;

  static Reach centred(size_t size) { return {static_cast<int>(size), static_cast<int>(size / 2)}; }
  bool operator==(const Reach&) const = default;
};

struct Window {
  Reach z, y, x;
  Border border = Border::kMirror;
  float fill = 0;

  HEADRACE_HOST_DEVICE int taps() const { return z.size * y.size * x.size; }
};

}  // namespace headrace::kernels::filter
