#include "ops/video/frame_choice.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"

namespace headrace {
namespace {

using codecs::video::kMostFramesInClip;

// The least number below `end` for which a test fails that holds for all before it, or `end`.
template <class Holds>
int64_t first_failing(int64_t end, Holds holds) {
  int64_t begin = 0;
  while (begin < end) {
    const int64_t middle = begin + (end - begin) / 2;
    holds(middle) ? begin = middle + 1 : end = middle;
  }
  return begin;
}

void check_count(int64_t count) {
  require(count > 0, "`sequence_length` must be positive, not {}", count);
  require(count <= kMostFramesInClip, "a clip may have at most {} frames, not {}",
          kMostFramesInClip, count);
}

}  // namespace

void check_sequence_length(int length) {
  require(length > 0 && length <= kMostFramesInClip,
          "`sequence_length` must be from 1 to {}, not {}", kMostFramesInClip, length);
}

PadMode parse_pad_mode(std::string_view text) {
  if (text == "none") return std::nullopt;
  if (text == "constant") return kernels::Border::kConstant;
  if (text == "edge" || text == "repeat") return kernels::Border::kClamp;
  if (text == "symmetric" || text == "reflect_1001") return kernels::Border::kReflect;
  if (text == "reflect" || text == "reflect_101") return kernels::Border::kMirror;
  fail(
      "`pad_mode` must be \"none\", \"constant\", \"edge\", \"symmetric\" or \"reflect\", not "
      "\"{}\"",
      text);
}

ClipPlace parse_clip_place(std::string_view text) {
  if (text == "random") return ClipPlace::kRandom;
  if (text == "center") return ClipPlace::kCenter;
  if (text == "uniform") return ClipPlace::kUniform;
  fail("`clip` must be \"random\", \"center\" or \"uniform\", not \"{}\"", text);
}

std::array<uint8_t, 3> parse_fill_value(const std::vector<int>& values) {
  require(values.size() == 1 || values.size() == 3, "`fill_value` must have 1 or 3 values, not {}",
          values.size());
  std::array<uint8_t, 3> color{};
  for (size_t channel = 0; channel < color.size(); channel++) {
    const int value = values[channel % values.size()];
    require(value >= 0 && value <= UINT8_MAX, "`fill_value` must be from 0 to 255, not {}", value);
    color[channel] = static_cast<uint8_t>(value);
  }
  return color;
}

void Spacing::check() const {
  require(stride > 0, "`stride` must be positive, not {}", stride);
  require(fps >= 0 && std::isfinite(fps), "`fps` must be positive, not {}", fps);
  require(fps == 0 || stride == 1, "`fps` and `stride` cannot both be given");
}

std::optional<int> FrameChoice::padded(int64_t frame) const {
  if (frame >= range_.begin && frame < range_.end) return static_cast<int>(frame);
  if (!padding_) return std::nullopt;
  const auto inside = kernels::inside<int64_t>(frame - range_.begin, range_.size(), *padding_);
  return inside < 0 ? codecs::video::kPadding : range_.begin + static_cast<int>(inside);
}

int64_t FrameChoice::nth(int64_t start, int64_t n) const {
  if (spacing_.fps == 0 || n == 0) return start + n * spacing_.stride;
  return index_.frame_at(index_.time_of(static_cast<int>(start)) +
                         static_cast<double>(n) / spacing_.fps);
}

int64_t FrameChoice::count_until(int64_t start, int64_t end) const {
  return first_failing(INT32_MAX, [&](int64_t n) { return nth(start, n) < end; });
}

std::vector<int> FrameChoice::from(int64_t start, int64_t count) const {
  check_count(count);
  std::vector<int> frames;
  for (int64_t n = 0; n < count; n++) {
    if (const std::optional<int> frame = padded(nth(start, n))) frames.push_back(*frame);
  }
  return frames;
}

std::vector<int> FrameChoice::at(ClipPlace place, int count, Random random) const {
  check_count(count);
  if (place == ClipPlace::kUniform) {
    std::vector<int> frames(count);
    const int64_t steps = std::max(count - 1, 1);
    for (int64_t n = 0; n < count; n++) {
      frames[n] =
          range_.begin + static_cast<int>((2 * n * (range_.size() - 1) + steps) / (2 * steps));
    }
    return frames;
  }
  const int64_t starts = first_failing(
      range_.size(), [&](int64_t i) { return nth(range_.begin + i, count - 1) < range_.end; });
  if (starts == 0) return from(range_.begin, count);
  const uint64_t offset = place == ClipPlace::kRandom ? random.below(starts) : (starts - 1) / 2;
  return from(range_.begin + static_cast<int64_t>(offset), count);
}

}  // namespace headrace
