// AAC, ALAC, and the FLAC that libsndfile refuses. FFmpeg only estimates lengths and seeks by time,
// so we count the packets' frames once, and find a clip by counting packets.
#include <algorithm>
#include <vector>

#include "codecs/audio/packet_length.h"
#include "codecs/audio/stream.h"
#include "codecs/common/bytes.h"
#include "codecs/ffmpeg/decoder.h"
#include "codecs/ffmpeg/demuxer.h"
#include "codecs/ffmpeg/samples.h"
#include "core/error.h"
#include "core/pool.h"

namespace headrace::codecs {
namespace {

// What a packet adds to the audio. Its other frames are the encoder's delay or are edited out.
struct PacketFrames {
  int64_t position = 0;  // in the audio, of the first that is kept
  int64_t decoded = 0, skipped = 0, kept = 0;
};

// In these codecs a packet is one of FFmpeg's frames.
const AVFrame& decode_packet(ffmpeg::Decoder& decoder, const AVPacket& packet) {
  require(packet.size > 0, "the audio file is damaged: it has an empty packet");
  decoder.send(packet);
  const AVFrame* frame = decoder.receive();
  require(frame != nullptr && frame->nb_samples > 0 && frame->sample_rate > 0,
          "the audio file is damaged: the packet at byte {} holds no audio", packet.pos);
  return *frame;
}

// The decoder knows the delay of some encoders, by the name that they leave in the first packet.
int64_t delay_of(const AVFrame& frame) {
  const AVFrameSideData* trim =
      ffmpeg::api().av_frame_get_side_data(&frame, AV_FRAME_DATA_SKIP_SAMPLES);
  return trim == nullptr ? 0 : static_cast<int64_t>(read_number({trim->data, trim->size}, 0, 4));
}

int64_t lossless_length(const AVCodecParameters& header, const AVPacket& packet) {
  const std::span<const uint8_t> bytes(packet.data, packet.size);
  return header.codec_id == AV_CODEC_ID_FLAC
             ? flac_packet_length(bytes)
             : alac_packet_length(bytes, std::span(header.extradata, header.extradata_size));
}

class FfmpegStream final : public AudioStream {
 public:
  FfmpegStream(FileBytes file, const char* format) : file_(std::move(file)), format_(format) {
    ffmpeg::Demuxer demuxer(file_, format_, AVMEDIA_TYPE_AUDIO);
    const AVCodecParameters& header = *demuxer.stream().codecpar;
    is_aac_ = header.codec_id == AV_CODEC_ID_AAC;
    require(is_aac_ || header.codec_id == AV_CODEC_ID_ALAC || header.codec_id == AV_CODEC_ID_FLAC,
            "the audio codec \"{}\" is not supported in this container; convert the file to FLAC",
            ffmpeg::codec_name(header.codec_id));
    decoder_ = std::make_unique<ffmpeg::Decoder>(demuxer.stream());
    count_frames(demuxer);
  }

  AudioInfo info() const override { return info_; }
  bool holds_floats() const override { return is_aac_; }

  void read(int64_t first, int64_t count, DType dtype, void* out) override {
    const auto after = std::ranges::upper_bound(packets_, first, {}, &PacketFrames::position);
    const int64_t start = after - packets_.begin() - 1;
    if (is_aac_) return read_aac(start, first, count, static_cast<float*>(out));
    if (dtype == DType::kInt16) return decode(start, first, count, static_cast<int16_t*>(out));
    if (dtype == DType::kInt32) return decode(start, first, count, static_cast<int32_t*>(out));
    decode(start, first, count, static_cast<float*>(out));
  }

 private:
  void count_frames(ffmpeg::Demuxer& demuxer) {
    const AVPacket* packet = demuxer.next();
    if (packet == nullptr) {
      info_ = {0, decoder_->context().ch_layout.nb_channels, decoder_->context().sample_rate};
      require(info_.channels > 0 && info_.sample_rate > 0, "the audio file has no audio");
      return;
    }
    // Only a decoded frame tells the rate and channels of HE-AAC.
    const AVFrame& frame = decode_packet(*decoder_, *packet);
    info_ = {0, frame.ch_layout.nb_channels, frame.sample_rate};
    const auto to_frames = [&](int64_t time) {
      return ffmpeg::api().av_rescale_q(time, demuxer.stream().time_base, {1, info_.sample_rate});
    };
    for (int64_t to_skip = delay_of(frame); packet != nullptr; packet = demuxer.next()) {
      size_t size = 0;
      const uint8_t* trim =
          ffmpeg::api().av_packet_get_side_data(packet, AV_PKT_DATA_SKIP_SAMPLES, &size);
      const auto trimmed = [&](size_t at) {
        return to_frames(static_cast<int64_t>(read_number({trim, size}, at, 4)));
      };
      if (trim != nullptr) to_skip = trimmed(0);
      const int64_t padding = trim != nullptr ? trimmed(4) : 0;
      const int64_t decoded =
          is_aac_ ? frame.nb_samples : lossless_length(*demuxer.stream().codecpar, *packet);
      require(decoded > 0 && decoded <= INT32_MAX && to_skip >= 0 && padding >= 0,
              "the audio file is damaged: the packet at byte {} has an impossible length",
              packet->pos);
      const int64_t skipped = std::min(to_skip, decoded);
      const bool is_edited_out = (packet->flags & AV_PKT_FLAG_DISCARD) != 0;
      const int64_t kept = is_edited_out ? 0 : std::max<int64_t>(decoded - skipped - padding, 0);
      packets_.push_back({info_.frames, decoded, skipped, kept});
      info_.frames += kept;
      to_skip -= skipped;
    }
  }

  // A packet of plain AAC needs only the one before it, unless it asks for noise, whose generator
  // runs through the whole file. Noise shows as a difference when one decoder does a clip twice.
  void read_aac(int64_t start, int64_t first, int64_t count, float* out) {
    constexpr int kLowComplexity = 1, kLeadingPackets = 2;
    const bool is_far = first > 2 * count && start > kLeadingPackets;
    if (is_far && decoder_->context().profile == kLowComplexity) {
      const size_t size = count * info_.channels;
      const Array<float> again = scratch<float>(size);
      decode(start - kLeadingPackets, first, count, out);
      decode(start - kLeadingPackets, first, count, again.data());
      if (std::equal(out, out + size, again.data())) return;
    }
    decoder_.reset();
    decode(0, first, count, out);
  }

  // Decodes from the packet numbered `start`, and writes the frames from `first` on.
  template <class Out>
  void decode(int64_t start, int64_t first, int64_t count, Out* out) {
    ffmpeg::Demuxer demuxer(file_, format_, AVMEDIA_TYPE_AUDIO);
    if (!decoder_) decoder_ = std::make_unique<ffmpeg::Decoder>(demuxer.stream());
    const int64_t end = first + count;
    for (int64_t i = 0; i < std::ssize(packets_) && packets_[i].position < end; ++i) {
      const AVPacket* packet = demuxer.next();
      require(packet != nullptr, "the audio file has changed while it was read");
      if (i < start) continue;
      const PacketFrames& part = packets_[i];
      const AVFrame& frame = decode_packet(*decoder_, *packet);
      require(
          frame.sample_rate == info_.sample_rate && frame.ch_layout.nb_channels == info_.channels,
          "audio files whose sample rate or channels change are not supported");
      require(frame.nb_samples == part.decoded,
              "the audio file is damaged: the packet at byte {} claims {} frames and has {}",
              packet->pos, part.decoded, frame.nb_samples);
      const int64_t from = std::max(first, part.position);
      const int64_t to = std::min(end, part.position + part.kept);
      if (from < to) {
        ffmpeg::copy_samples(frame, part.skipped + from - part.position, to - from,
                             out + (from - first) * info_.channels);
      }
      require(decoder_->receive() == nullptr,
              "audio files with several blocks in a packet are not supported");
    }
  }

  FileBytes file_;
  const char* format_;
  bool is_aac_ = false;
  std::unique_ptr<ffmpeg::Decoder> decoder_;
  std::vector<PacketFrames> packets_;
  AudioInfo info_;
};

}  // namespace

std::unique_ptr<AudioStream> open_with_ffmpeg(const FileBytes& file, const char* format) {
  return std::make_unique<FfmpegStream>(file, format);
}

}  // namespace headrace::codecs
