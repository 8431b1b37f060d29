#include "codecs/video/clip.h"

#include <algorithm>
#include <cstring>

#include "codecs/video/host_decoder.h"
#include "core/error.h"

namespace headrace::codecs::video {

// The parts come in the order of their alignment.
Clip::Clip(Bytes bytes) {
  std::memcpy(&head, bytes.last(sizeof head).data(), sizeof head);
  packets = {reinterpret_cast<const Packet*>(bytes.data()), head.packets};
  bytes = bytes.subspan(packets.size_bytes());
  places = {reinterpret_cast<const int32_t*>(bytes.data()), head.frames};
  header = bytes.subspan(places.size_bytes(), head.header_bytes);
  data = bytes.subspan(places.size_bytes() + header.size());
}

Shape Clip::shape() const {
  return {head.frames, head.format.upright_height(), head.format.upright_width(), 3};
}

kernels::YuvFrame Clip::conversion(int frame, const kernels::YuvPlanes& planes,
                                   uint8_t* out) const {
  const Format& format = head.format;
  const kernels::YuvMatrix matrix = places[frame] == kPadding
                                        ? matrix_that_fills(head.colors.padding)
                                        : matrix_of(format, head.colors.type);
  out += int64_t{3} * format.width * format.height * frame;
  return {planes, format.width, format.height, matrix, format.orientation, out};
}

void decode_on_host(const Clip& clip,
                    const std::function<void(int, const kernels::YuvPlanes&)>& take) {
  if (clip.packets.empty()) return;
  std::vector<bool> is_decoded(clip.packets.size());
  HostDecoder decoder(clip.head.format, clip.header, [&](int number, const AVFrame& frame) {
    const Clip::Packet& packet = clip.packets[number];
    if (packet.may_fail) return;
    require(!is_concealed(frame), "the file is damaged: a frame that the clip needs has errors");
    is_decoded[number] = true;
    if (packet.place >= 0) take(packet.place, planes_of(frame, clip.head.format));
  });
  for (int number = 0; const Clip::Packet& packet : clip.packets) {
    if (packet.starts_run && number > 0) decoder.drain();
    decoder.send(number++, clip.bytes_of(packet), packet.may_fail);
  }
  decoder.drain();
  for (int number = 0; const Clip::Packet& packet : clip.packets) {
    require(is_decoded[number++] || packet.may_fail || !packet.gives_frame,
            "the file is damaged: a frame that the clip needs cannot be decoded");
  }
}

void decode_clip(const Clip& clip, uint8_t* out) {
  const auto convert = [&](int place, const kernels::YuvPlanes& planes) {
    for (int frame = 0; frame < std::ssize(clip.places); frame++) {
      if (clip.places[frame] == place) kernels::convert_yuv(clip.conversion(frame, planes, out));
    }
  };
  convert(kPadding, {});
  decode_on_host(clip, convert);
}

}  // namespace headrace::codecs::video
