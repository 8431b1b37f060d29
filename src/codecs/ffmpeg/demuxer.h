// Takes the packets of one stream out of a container.
#pragma once

#include "codecs/common/file_bytes.h"
#include "codecs/ffmpeg/library.h"

namespace headrace::codecs::ffmpeg {

class Demuxer {
 public:
  // `format` is the name of one of FFmpeg's demuxers. Left to guess, FFmpeg would also follow
  // playlists. Takes the default stream of the type, or else the first.
  Demuxer(const FileBytes& file, const char* format, AVMediaType type);
  Demuxer(const Demuxer&) = delete;
  Demuxer& operator=(const Demuxer&) = delete;

  const AVStream& stream() const { return *stream_; }

  // Null at the end. The packet is valid until the next call.
  const AVPacket* next();

 private:
  void open(const char* format);
  void choose_stream(AVMediaType type);

  FileCursor cursor_;
  Owned<AVIOContext> io_;
  Owned<AVFormatContext> context_;
  Owned<AVPacket> packet_;
  AVStream* stream_ = nullptr;
  int64_t packets_ = 0;
};

}  // namespace headrace::codecs::ffmpeg
