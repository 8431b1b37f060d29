// The decoded frames of a clip, in one block on the host or the GPU.
#pragma once

#include <cstddef>

#include "codecs/video/format.h"

namespace headrace::codecs::video {

class PackedFrames {
 public:
  PackedFrames(const Format& format, bool is_from_engine)
      : first_{.depth = format.depth,
               .shift_x = format.shift_x,
               .shift_y = format.shift_y,
               .is_from_engine = is_from_engine},
        value_bytes_(format.depth > 8 ? 2 : 1),
        rows_{format.height, -(-format.height >> format.shift_y)} {
    const int chroma = -(-format.width >> format.shift_x) * value_bytes_ * (is_from_engine ? 2 : 1);
    first_.pitch = {format.width * value_bytes_, chroma, chroma};
  }

  int rows(int plane) const { return rows_[plane > 0]; }
  size_t bytes(int frames) const {
    return frames * (plane_bytes(0) + plane_bytes(1) * (first_.is_from_engine ? 1 : 2));
  }

  // Rows have no gaps, so a pitch is also a row's length.
  kernels::YuvPlanes planes(const void* block, int frame) const {
    kernels::YuvPlanes planes = first_;
    planes.data[0] = static_cast<const uint8_t*>(block) + bytes(frame);
    planes.data[1] = planes.data[0] + plane_bytes(0);
    planes.data[2] = planes.data[1] + (first_.is_from_engine ? value_bytes_ : plane_bytes(1));
    return planes;
  }

 private:
  size_t plane_bytes(int plane) const {
    return static_cast<size_t>(first_.pitch[plane]) * rows(plane);
  }

  kernels::YuvPlanes first_;
  int value_bytes_;
  std::array<int, 2> rows_;
};

}  // namespace headrace::codecs::video
