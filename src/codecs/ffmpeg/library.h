// FFmpeg's libraries. They are loaded on first use and not linked, since loading them is slow and
// a distribution's build is under the GPL.
#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/pixdesc.h>
}

#include <memory>
#include <new>
#include <string>

namespace headrace::codecs::ffmpeg {

#define HEADRACE_FFMPEG_FUNCTIONS(X)  \
  X(av_find_input_format)             \
  X(av_frame_alloc)                   \
  X(av_frame_free)                    \
  X(av_frame_get_side_data)           \
  X(av_free)                          \
  X(av_log_default_callback)          \
  X(av_log_set_callback)              \
  X(av_malloc)                        \
  X(av_packet_alloc)                  \
  X(av_packet_free)                   \
  X(av_packet_get_side_data)          \
  X(av_packet_unref)                  \
  X(av_pix_fmt_desc_get)              \
  X(av_read_frame)                    \
  X(av_rescale_q)                     \
  X(av_seek_frame)                    \
  X(av_strerror)                      \
  X(avcodec_alloc_context3)           \
  X(avcodec_find_decoder)             \
  X(avcodec_flush_buffers)            \
  X(avcodec_free_context)             \
  X(avcodec_get_name)                 \
  X(avcodec_open2)                    \
  X(avcodec_parameters_to_context)    \
  X(avcodec_receive_frame)            \
  X(avcodec_send_packet)              \
  X(avformat_alloc_context)           \
  X(avformat_close_input)             \
  X(avformat_index_get_entries_count) \
  X(avformat_index_get_entry)         \
  X(avformat_open_input)              \
  X(avio_alloc_context)               \
  X(avio_context_free)

struct Functions {
#define HEADRACE_DECLARE(name) decltype(&::name) name;
  HEADRACE_FFMPEG_FUNCTIONS(HEADRACE_DECLARE)
#undef HEADRACE_DECLARE
};

// Throws an error of the kind kSystem if the libraries are not installed.
const Functions& api();

// Names the version that `api` needs, and does not load it.
std::string describe_library();

// While one lives, what FFmpeg logs on this thread is dropped.
class Quiet {
 public:
  Quiet();
  ~Quiet();
  Quiet(const Quiet&) = delete;
  Quiet& operator=(const Quiet&) = delete;

  // Whether any of that was an error. Never, if the log belongs to another user of FFmpeg.
  bool has_dropped_error() const;

 private:
  int64_t errors_before_;
};

const char* codec_name(AVCodecID codec);

// Throws if `result` is one of FFmpeg's errors. `step` says what failed.
void check(int result, const char* step);

struct Free {
  void operator()(AVCodecContext* context) const { api().avcodec_free_context(&context); }
  void operator()(AVFormatContext* context) const { api().avformat_close_input(&context); }
  void operator()(AVFrame* frame) const { api().av_frame_free(&frame); }
  void operator()(AVPacket* packet) const { api().av_packet_free(&packet); }
  void operator()(AVIOContext* context) const {
    api().av_free(context->buffer);
    api().avio_context_free(&context);
  }
};

template <class T>
using Owned = std::unique_ptr<T, Free>;

template <class T>
Owned<T> own(T* allocated) {
  if (allocated == nullptr) throw std::bad_alloc();
  return Owned<T>(allocated);
}

}  // namespace headrace::codecs::ffmpeg
