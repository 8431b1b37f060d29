#include "codecs/video/index.h"

#include <algorithm>
#include <cmath>

namespace headrace::codecs::video {
namespace {

// Matroska rounds times to milliseconds, and arguments are floats.
constexpr double kTimeTolerance = 1e-3;

}  // namespace

int64_t Index::frame_at(double time) const {
  time += kTimeTolerance;
  if (time >= 0 && time < duration())
    return std::ranges::upper_bound(times, time) - times.begin() - 1;
  const double frame = std::floor(time / duration() * size());
  return static_cast<int64_t>(std::clamp<double>(frame, INT32_MIN, INT32_MAX));
}

int64_t Index::frame_from(double time) const { return frame_at(time - 2 * kTimeTolerance) + 1; }

size_t Index::bytes() const {
  return sizeof(Index) + header.capacity() + packets.capacity() * sizeof(Packet) +
         (keys.capacity() + frames.capacity()) * sizeof(int32_t) +
         times.capacity() * sizeof(double);
}

}  // namespace headrace::codecs::video
