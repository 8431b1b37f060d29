// The little that must be known of packets without decoding them.
#pragma once

#include <cstdint>
#include <vector>

#include "codecs/video/format.h"

namespace headrace::codecs::video {

class Bitstream {
 public:
  // `header` is what the container holds for the decoder, and must outlive this.
  Bitstream(Codec codec, Bytes header);

  struct Traits {
    bool can_start = true;       // false for a key frame that only begins a gradual refresh
    bool is_disposable = false;  // no frame of its own layer or a lower one refers to it
    bool may_be_open = false;    // an H.264 picture that lets others refer to earlier ones
    int layer = 0;
  };
  Traits traits_of(Bytes packet) const;

  // What precedes a key frame's picture, for a container that has no header. May be empty.
  static Bytes header_in(Codec codec, Bytes packet);

  // These append in the form that a GPU's engines take.
  void write_header(std::vector<uint8_t>& out) const;
  void write_packet(Bytes packet, std::vector<uint8_t>& out) const;

 private:
  bool has_units() const { return codec_ == Codec::kH264 || codec_ == Codec::kHevc; }

  Codec codec_;
  Bytes header_;
  size_t length_bytes_ = 0;  // before each NAL unit; 0 if start codes divide them
};

}  // namespace headrace::codecs::video
