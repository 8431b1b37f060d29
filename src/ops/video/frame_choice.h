// Which frames a clip has.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "codecs/video/clip.h"
#include "core/random.h"
#include "kernels/common/border.h"

namespace headrace {

constexpr const char* kPadModeDoc =
    "What stands for frames past the end. \"constant\" is `fill_value`, \"edge\" or \"repeat\" the "
    "last frame, \"symmetric\" or \"reflect_1001\" the frames backwards from the last, and "
    "\"reflect\" or \"reflect_101\" from the one before it. With \"none\", nothing does.";
constexpr const char* kFillValueDoc = "The colour of padding: one value, or one for each channel.";
constexpr const char* kFpsDoc =
    "Takes frames at this rate, in place of `stride`. DALI has no such argument.";
constexpr const char* kAudioDoc =
    "Adds two last outputs: the clip's audio, as float32 frames by channels, and its rate in Hz. "
    "DALI has no such argument.";

using PadMode = std::optional<kernels::Border>;  // nothing for "none"
enum class ClipPlace { kRandom, kCenter, kUniform };

// These throw on a bad value, and name the argument.
void check_sequence_length(int length);
PadMode parse_pad_mode(std::string_view text);
ClipPlace parse_clip_place(std::string_view text);
std::array<uint8_t, 3> parse_fill_value(const std::vector<int>& values);

struct FrameRange {
  int begin = 0, end = 0;

  int size() const { return end - begin; }
};

struct Spacing {
  int stride = 1;
  float fps = 0;  // in place of the stride, unless it is 0

  void check() const;
};

class FrameChoice {
 public:
  // The range must have a frame.
  FrameChoice(const codecs::video::Index& index, FrameRange range, Spacing spacing, PadMode padding)
      : index_(index), range_(range), spacing_(spacing), padding_(padding) {}

  // Nothing if the frame is outside the range, and nothing stands for it.
  std::optional<int> padded(int64_t frame) const;

  // How many frames from `start` on come before `end`.
  int64_t count_until(int64_t start, int64_t end) const;

  std::vector<int> from(int64_t start, int64_t count) const;
  std::vector<int> at(ClipPlace place, int count, Random random) const;

 private:
  int64_t nth(int64_t start, int64_t n) const;

  const codecs::video::Index& index_;
  FrameRange range_;
  Spacing spacing_;
  PadMode padding_;
};

}  // namespace headrace
