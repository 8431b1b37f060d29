// Takes the packets of one stream out of a container.
#pragma once

#include <utility>
#include <vector>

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

  // Whether the file has a stream of that type.
  bool has(AVMediaType type) const;

  // These go to a packet at or before that place, if they can.
  void seek_to_time(int64_t timestamp);
  void seek_to_byte(int64_t position);

  // From now on, packets that the container lists may come with zeros for data, unread. FFmpeg has
  // no other way to tell their times.
  void leave_out_data();

 private:
  static int on_read(void* self, uint8_t* out, int wanted);
  static int64_t on_seek(void* self, int64_t offset, int whence);

  Owned<AVIOContext> make_io();
  void open(const char* format);
  void choose_stream(AVMediaType type);

  FileCursor cursor_;
  // Where each packet that is left unread starts and ends, in order.
  std::vector<std::pair<int64_t, int64_t>> left_out_;
  Owned<AVIOContext> io_;
  Owned<AVFormatContext> context_;
  Owned<AVPacket> packet_;
  AVStream* stream_ = nullptr;
  int64_t packets_ = 0;
  bool has_sought_ = false;
};

}  // namespace headrace::codecs::ffmpeg
