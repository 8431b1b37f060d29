// Turns a stream's packets into frames, on the calling thread.
#pragma once

#include <functional>

#include "codecs/ffmpeg/library.h"

namespace headrace::codecs::ffmpeg {

class Decoder {
 public:
  // Frames come whole, also where the container asks to leave out some of their samples.
  explicit Decoder(const AVStream& stream);

  // `configure` has the last word on the settings.
  Decoder(AVCodecID codec, const std::function<void(AVCodecContext&)>& configure);

  const AVCodecContext& context() const { return *context_; }

  void send(const AVPacket& packet);

  // Null if it needs another packet. The frame is valid until the next call.
  const AVFrame* receive();

  // After this it gives the frames that it has held back, and takes no packets until `restart`.
  void end_stream();
  void restart();

 private:
  Owned<AVCodecContext> context_;
  Owned<AVFrame> frame_;
};

}  // namespace headrace::codecs::ffmpeg
