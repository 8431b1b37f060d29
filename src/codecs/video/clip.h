// All that a decoder needs to give some frames of a video, as one run of bytes.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "codecs/video/index.h"
#include "core/shape.h"

namespace headrace::codecs::video {

constexpr int kPadding = -1;  // in place of a frame's or a packet's number
constexpr int kMostFramesInClip = 1 << 16;

struct ClipColors {
  ImageType type = ImageType::kRgb;
  std::array<uint8_t, 3> padding{};
};

// Reads the packets that those frames depend on. Throws if the clip would be past the limits.
std::vector<uint8_t> cut_clip(const FileBytes& file, const Index& index,
                              std::span<const int> frames, const ClipColors& colors);

// A view of what `cut_clip` gave, which must be aligned to 8 bytes.
struct Clip {
  struct Packet {
    uint64_t offset = 0;
    uint32_t size = 0;
    int32_t place = -1;       // among the different frames that are wanted, if its own is
    bool starts_run = false;  // it is a key frame, and what came before it no longer counts
    bool gives_frame = true;
    bool may_fail = false;  // its references lie before the run, and nothing wanted needs it
  };

  struct Head {
    Format format;
    ClipColors colors;
    uint32_t packets = 0, frames = 0, places = 0, header_bytes = 0;
  };

  explicit Clip(Bytes bytes);

  Shape shape() const;
  Bytes bytes_of(const Packet& packet) const { return data.subspan(packet.offset, packet.size); }

  // How frame `frame` of the clip is made, where the first begins at `out`. Padding has no planes.
  kernels::YuvFrame conversion(int frame, const kernels::YuvPlanes& planes, uint8_t* out) const;

  Head head;
  std::span<const Packet> packets;
  std::span<const int32_t> places;  // for each frame, or kPadding
  Bytes header, data;
};

// Calls `take` once for each place. Throws, rather than give a frame that FFmpeg has concealed.
void decode_on_host(const Clip& clip,
                    const std::function<void(int place, const kernels::YuvPlanes&)>& take);

// Writes `clip.shape()` bytes.
void decode_clip(const Clip& clip, uint8_t* out);

}  // namespace headrace::codecs::video
