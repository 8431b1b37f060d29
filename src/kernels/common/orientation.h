// How a stored image or frame must be turned and mirrored to stand upright.
#pragma once

namespace headrace::kernels {

// Mirror the stored image first, and then swap its axes.
struct Orientation {
  bool flip_rows = false;     // top for bottom
  bool flip_columns = false;  // left for right
  bool transpose = false;

  bool operator==(const Orientation&) const = default;
};

}  // namespace headrace::kernels
