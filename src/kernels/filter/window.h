// The geometry that all neighbourhood filters share.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/portable.h"
#include "core/tensor.h"
#include "kernels/common/border.h"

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
