// FFmpeg's video decoders, with frames that tell which packet they came from.
#pragma once

#include <functional>

#include "codecs/ffmpeg/decoder.h"
#include "codecs/video/format.h"

namespace headrace::codecs::video {

// Throws if it is not supported.
Codec codec_of(AVCodecID id);

bool is_concealed(const AVFrame& frame);

// Replaces what the container has said with what a frame says.
void take_format(const AVFrame& frame, Format& format);

// Throws unless the frame has that format.
kernels::YuvPlanes planes_of(const AVFrame& frame, const Format& format);

class HostDecoder {
 public:
  using Take = std::function<void(int packet, const AVFrame& frame)>;

  HostDecoder(const Format& format, Bytes header, Take take);

  void send(int packet, Bytes bytes, bool may_fail);

  // Gives the frames that are left. The next packet must be a key frame.
  void drain();

 private:
  void receive();

  ffmpeg::Decoder decoder_;
  ffmpeg::Owned<AVPacket> packet_;
  Take take_;
  int last_sent_ = -1;
};

}  // namespace headrace::codecs::video
