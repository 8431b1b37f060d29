// The audio that goes with some of a video's frames.
#pragma once

#include <vector>

#include "codecs/video/index.h"

namespace headrace::codecs::video {

struct AudioPart {
  std::vector<float> samples;  // frames by channels
  int channels = 0, rate = 0;
};

// Between two times of the index. Where the track has nothing, there is silence.
AudioPart read_audio(const FileBytes& file, const Index& index, double start, double end);

}  // namespace headrace::codecs::video
