// Where a video's packets lie, and which frame each gives.
#pragma once

#include <cstdint>
#include <vector>

#include "codecs/video/container.h"
#include "codecs/video/format.h"

namespace headrace::codecs::video {

// A frame's number is its place in a full decode.
struct Index {
  struct Packet {
    int64_t position = 0;  // as FFmpeg gives it
    uint32_t size = 0;
    int32_t rank = -1;  // in the order of display, also if an edit list hides it; -1 gives no frame
    bool is_key = false;
  };

  // Reads little of an MP4 or MOV file, and all of any other. Throws if the file is no whole video.
  static Index of(const FileBytes& file);

  int size() const { return static_cast<int>(frames.size()); }

  // In seconds from the first frame. Frame `size()` stands for the end of the last.
  double time_of(int frame) const { return times[frame]; }
  double duration() const { return times.back(); }

  // The frame that is shown at that time, and the first that begins no earlier. Before and after
  // the video, they count on at its mean rate.
  int64_t frame_at(double time) const;
  int64_t frame_from(double time) const;

  size_t bytes() const;

  Container container = Container::kMp4;
  Format format;
  std::vector<uint8_t> header;  // for the decoder
  bool has_audio = false;

  // How far a packet's bytes lie behind its position, or -1 if only a demuxer can collect them.
  int lead = -1;

  std::vector<Packet> packets;  // in the order of decoding
  std::vector<int32_t> keys;    // those of the packets that are key frames
  std::vector<int32_t> frames;  // the packet of each
  std::vector<double> times;
  double start_time = 0;  // of the first frame, on the container's clock
};

}  // namespace headrace::codecs::video
