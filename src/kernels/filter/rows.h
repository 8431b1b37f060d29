// The rows that a filter on the CPU works on, which are few enough to stay in the cache.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <type_traits>
#include <vector>

#include "kernels/copy/convert.h"
#include "kernels/filter/row_loops.h"
#include "kernels/filter/window.h"

namespace headrace::kernels::filter {

// Rows that each start on a cache line and end with kRowSlack bytes to spare.
template <class T>
class RowStore {
 public:
  RowStore(int64_t rows, int64_t length)
      : lines_per_row_((length * sizeof(T) + kRowSlack) / sizeof(Line) + 1),
        lines_(rows * lines_per_row_) {}

  T* operator[](int64_t row) { return reinterpret_cast<T*>(&lines_[row * lines_per_row_]); }

 private:
  struct alignas(64) Line {
    T elements[64 / sizeof(T)];
  };
  int64_t lines_per_row_;
  std::vector<Line> lines_;
};

// Copies elements between a tensor's type and the one that is worked in.
class RowCopier {
 public:
  RowCopier(DType from, DType to)
      : bytes_(from == to ? size_of(to) : 0), convert_(from, to, false) {}

  void operator()(const void* in, void* out, int64_t count) const {
    if (bytes_ != 0) {
      std::memcpy(out, in, count * bytes_);
    } else {
      convert_(static_cast<const uint8_t*>(in), static_cast<uint8_t*>(out), count, {});
    }
  }

 private:
  size_t bytes_;
  Converter convert_;
};

template <class T>
constexpr DType kWorkType = std::is_same_v<T, float> ? DType::kFloat32 : DType::kUint8;

inline int padded_length(const Extents& extents, Reach x) {
  return (extents.width + x.size - 1) * extents.channels;
}

// Fills both ends of a padded row, whose own pixels start `window.x.anchor` pixels in.
template <class T>
void pad_row(T* padded, const Extents& extents, const Window& window) {
  const int channels = extents.channels, before = window.x.anchor;
  T* row = padded + before * channels;
  const auto pad = [&](int x) {
    const int source = inside(x, extents.width, window.border);
    for (int c = 0; c < channels; c++) {
      row[x * channels + c] = source < 0 ? static_cast<T>(window.fill) : row[source * channels + c];
    }
  };
  for (int x = -before; x < 0; x++) pad(x);
  for (int x = 0; x < window.x.size - 1 - before; x++) pad(extents.width + x);
}

// The input rows under a window that moves down a plane, padded and converted to T.
template <class T>
class WindowRows {
 public:
  WindowRows(const View& in, const Extents& extents, const Window& window)
      : in_(in),
        extents_(extents),
        window_(window),
        copy_(in.dtype, kWorkType<T>),
        store_(window.z.size * window.y.size, padded_length(extents, window.x)) {
    for (int i = 0; i < window.z.size * window.y.size; i++) rows_.push_back(store_[i]);
  }

  // Those for an output row, plane by plane and from the top. `y` is 0 or one more than last time.
  Rows<T> at(int z, int y) {
    const int height = window_.y.size;
    for (int dz = 0; dz < window_.z.size; dz++) {
      T** rows = &rows_[dz * height];
      std::rotate(rows, rows + 1, rows + height);
      for (int dy = y == 0 ? 0 : height - 1; dy < height; dy++) {
        load(z + dz - window_.z.anchor, y + dy - window_.y.anchor, rows[dy]);
      }
    }
    return {rows_.data(), rows_.size()};
  }

 private:
  void load(int z, int y, T* padded) const {
    z = inside(z, extents_.depth, window_.border);
    y = inside(y, extents_.height, window_.border);
    if (z < 0 || y < 0) {
      std::fill_n(padded, padded_length(extents_, window_.x), static_cast<T>(window_.fill));
      return;
    }
    const size_t first = z * extents_.plane() + y * extents_.row();
    copy_(in_.as<std::byte>() + first * size_of(in_.dtype),
          padded + window_.x.anchor * extents_.channels, extents_.row());
    pad_row(padded, extents_, window_);
  }

  View in_;
  Extents extents_;
  Window window_;
  RowCopier copy_;
  RowStore<T> store_;
  std::vector<T*> rows_;
};

}  // namespace headrace::kernels::filter
