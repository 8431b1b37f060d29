#include "codecs/video/host_decoder.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/error.h"
#include "core/limits.h"

namespace headrace::codecs::video {
namespace {

// In the order of `Codec`.
constexpr std::array kCodecIds{AV_CODEC_ID_H264, AV_CODEC_ID_HEVC, AV_CODEC_ID_VP8,
                               AV_CODEC_ID_VP9,  AV_CODEC_ID_AV1,  AV_CODEC_ID_MPEG4,
                               AV_CODEC_ID_MJPEG};

void configure(AVCodecContext& context, const Format& format, Bytes header) {
  check_limit(Limit::kPixels, int64_t{format.width} * format.height, "a frame");
  context.max_pixels =
      static_cast<int64_t>(std::min<uint64_t>(limit_of(Limit::kPixels), INT32_MAX));
  context.codec_tag = format.codec_tag;
  context.width = format.width;
  context.height = format.height;
  context.flags |= AV_CODEC_FLAG_UNALIGNED;
  if (format.codec == Codec::kH264) {
    context.flags2 |= AV_CODEC_FLAG2_SHOW_ALL;  // or a short run from an open GOP loses good frames
    context.has_b_frames = format.reordering;   // left to find that out, it loses a frame
    context.err_recognition = 0;  // it would refuse harmless oddities, and marks damage anyway
  }
  if (header.empty()) return;
  const size_t padded = header.size() + AV_INPUT_BUFFER_PADDING_SIZE;
  context.extradata = static_cast<uint8_t*>(ffmpeg::api().av_malloc(padded));
  if (context.extradata == nullptr) throw std::bad_alloc();
  std::fill_n(std::ranges::copy(header, context.extradata).out, AV_INPUT_BUFFER_PADDING_SIZE, 0);
  context.extradata_size = static_cast<int>(header.size());
}

bool has_fields(const AVFrame& frame) {
#ifdef AV_FRAME_FLAG_INTERLACED
  return (frame.flags & AV_FRAME_FLAG_INTERLACED) != 0;
#else
  return frame.interlaced_frame != 0;
#endif
}

}  // namespace

Codec codec_of(AVCodecID id) {
  const auto* found = std::ranges::find(kCodecIds, id);
  require(found != kCodecIds.end(),
          "its codec is \"{}\"; supported are H.264, HEVC, VP8, VP9, AV1, MPEG-4 and MJPEG",
          ffmpeg::codec_name(id));
  return static_cast<Codec>(found - kCodecIds.begin());
}

bool is_concealed(const AVFrame& frame) {
  return frame.decode_error_flags != 0 || (frame.flags & AV_FRAME_FLAG_CORRUPT) != 0;
}

void take_format(const AVFrame& frame, Format& format) {
  const AVPixFmtDescriptor& pixels =
      *ffmpeg::api().av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
  format.is_gray = pixels.nb_components == 1;
  format.depth = pixels.comp[0].depth;
  require((format.is_gray || (pixels.flags & AV_PIX_FMT_FLAG_PLANAR) != 0) && format.depth >= 8 &&
              format.depth <= 15 && (pixels.flags & AV_PIX_FMT_FLAG_PAL) == 0,
          "its pixel format, {}, is not supported", pixels.name);
  format.width = frame.width;
  format.height = frame.height;
  format.shift_x = pixels.log2_chroma_w;
  format.shift_y = pixels.log2_chroma_h;
  format.is_interlaced = has_fields(frame);
  format.is_full_range |= frame.color_range == AVCOL_RANGE_JPEG;
  if (frame.colorspace != AVCOL_SPC_UNSPECIFIED) format.matrix = frame.colorspace;
  if ((pixels.flags & AV_PIX_FMT_FLAG_RGB) != 0) {
    format.matrix = AVCOL_SPC_RGB;
  } else if (format.matrix == AVCOL_SPC_RGB) {
    format.matrix = AVCOL_SPC_UNSPECIFIED;
  }
}

kernels::YuvPlanes planes_of(const AVFrame& frame, const Format& format) {
  Format own = format;
  take_format(frame, own);
  require(own.width == format.width && own.height == format.height,
          "the video changes its size from {}x{} to {}x{}", format.width, format.height, own.width,
          own.height);
  require(own.depth == format.depth && own.shift_x == format.shift_x &&
              own.shift_y == format.shift_y && own.is_gray == format.is_gray,
          "the video changes its pixel format");
  kernels::YuvPlanes planes{.depth = own.depth, .shift_x = own.shift_x, .shift_y = own.shift_y};
  for (int i = 0; i < 3; i++) {
    planes.data[i] = frame.data[own.is_gray ? 0 : i];
    planes.pitch[i] = frame.linesize[own.is_gray ? 0 : i];
  }
  return planes;
}

HostDecoder::HostDecoder(const Format& format, Bytes header, Take take)
    : decoder_(kCodecIds.at(static_cast<size_t>(format.codec)),
               [&](AVCodecContext& context) { configure(context, format, header); }),
      packet_(ffmpeg::own(ffmpeg::api().av_packet_alloc())),
      take_(std::move(take)) {}

void HostDecoder::send(int packet, Bytes bytes, bool may_fail) {
  packet_->data = const_cast<uint8_t*>(bytes.data());  // FFmpeg makes a padded copy
  packet_->size = static_cast<int>(bytes.size());
  packet_->pts = last_sent_ = packet;
  try {
    decoder_.send(*packet_);
  } catch (const Error&) {
    if (!may_fail) throw;
  }
  receive();
}

void HostDecoder::drain() {
  decoder_.end_stream();
  receive();
  decoder_.restart();
}

void HostDecoder::receive() {
  while (const AVFrame* frame = decoder_.receive()) {
    require(frame->pts >= 0 && frame->pts <= last_sent_,
            "the file is damaged: a frame has no packet");
    take_(static_cast<int>(frame->pts), *frame);
  }
}

}  // namespace headrace::codecs::video
