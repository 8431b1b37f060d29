#include "codecs/ffmpeg/decoder.h"

#include "core/error.h"

namespace headrace::codecs::ffmpeg {

Decoder::Decoder(const AVStream& stream)
    : Decoder(stream.codecpar->codec_id, [&](AVCodecContext& context) {
        check(api().avcodec_parameters_to_context(&context, stream.codecpar),
              "its header is invalid");
        context.pkt_timebase = stream.time_base;
        context.flags2 |= AV_CODEC_FLAG2_SKIP_MANUAL;
      }) {}

Decoder::Decoder(AVCodecID codec, const std::function<void(AVCodecContext&)>& configure)
    : frame_(own(api().av_frame_alloc())) {
  const AVCodec* found = api().avcodec_find_decoder(codec);
  if (found == nullptr) {
    fail(ErrorKind::kSystem, "the installed FFmpeg was built without the decoder \"{}\"",
         codec_name(codec));
  }
  const Quiet quiet;
  context_ = own(api().avcodec_alloc_context3(found));
  context_->thread_count = 1;
  context_->err_recognition = AV_EF_CRCCHECK | AV_EF_EXPLODE;  // and no concealing of damage
  context_->log_level_offset = AV_LOG_TRACE;                   // where the log is someone else's
  configure(*context_);
  check(api().avcodec_open2(context_.get(), found, nullptr), "its header is invalid");
}

void Decoder::send(const AVPacket& packet) {
  const Quiet quiet;
  check(api().avcodec_send_packet(context_.get(), &packet), "a packet cannot be decoded");
}

const AVFrame* Decoder::receive() {
  const Quiet quiet;
  const int result = api().avcodec_receive_frame(context_.get(), frame_.get());
  if (result == AVERROR(EAGAIN) || result == AVERROR_EOF) return nullptr;
  check(result, "a packet cannot be decoded");
  return frame_.get();
}

void Decoder::end_stream() {
  const Quiet quiet;
  check(api().avcodec_send_packet(context_.get(), nullptr), "a packet cannot be decoded");
}

void Decoder::restart() { api().avcodec_flush_buffers(context_.get()); }

}  // namespace headrace::codecs::ffmpeg
