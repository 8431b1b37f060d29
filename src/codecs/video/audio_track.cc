#include "codecs/video/audio_track.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "codecs/ffmpeg/decoder.h"
#include "codecs/ffmpeg/demuxer.h"
#include "codecs/ffmpeg/samples.h"
#include "core/error.h"
#include "core/limits.h"

namespace headrace::codecs::video {
namespace {

// In seconds: how long decoders need to settle, and the least that counts as a gap in the track.
constexpr double kPreroll = 0.5, kShortestGap = 0.05;

class AudioCollector {
 public:
  AudioCollector(double start, double end) : start_(start), end_(end) {}

  bool is_full() const { return next_ && *next_ >= length_; }

  // Times are rounded in some containers, so frames follow each other unless they clearly do not.
  void add(const AVFrame& frame, std::optional<double> time) {
    const int channels = frame.ch_layout.nb_channels, rate = frame.sample_rate;
    if (!next_) begin(channels, rate);
    require(channels == part.channels && rate == part.rate,
            "its audio changes its rate or channels");
    const double stated = std::clamp((time.value_or(start_) - start_) * rate, -0x1p50, 0x1p50);
    if (!next_ || (time && std::abs(stated - static_cast<double>(*next_)) > kShortestGap * rate)) {
      next_ = std::llround(stated);
    }
    const int64_t first = *next_, stop = std::min(first + frame.nb_samples, length_);
    if (const int64_t from = std::max<int64_t>(first, 0); from < stop) {
      ffmpeg::copy_samples(frame, from - first, stop - from, &part.samples[from * channels]);
    }
    next_ = first + frame.nb_samples;
  }

  AudioPart part;

 private:
  void begin(int channels, int rate) {
    require(channels > 0 && rate > 0, "its audio has no rate or no channels");
    length_ = std::llround(std::min((end_ - start_) * rate, 0x1p40));
    check_limit(Limit::kRecordBytes, length_ * channels * sizeof(float), "the clip's audio");
    part = {std::vector<float>(length_ * channels), channels, rate};
  }

  double start_, end_;
  int64_t length_ = 0;
  std::optional<int64_t> next_;
};

// Nothing if seeking has led too far.
std::optional<AudioPart> collect_audio(const FileBytes& file, Container container, double start,
                                       double end, bool seeks) {
  ffmpeg::Demuxer demuxer(file, demuxer_of(container), AVMEDIA_TYPE_AUDIO);
  ffmpeg::Decoder decoder(demuxer.stream());
  const double tick = av_q2d(demuxer.stream().time_base);
  const auto time_of = [&](int64_t stamp) {
    return stamp == AV_NOPTS_VALUE ? std::nullopt
                                   : std::optional(static_cast<double>(stamp) * tick);
  };
  if (seeks) demuxer.seek_to_time(std::llround((start - kPreroll) / tick));

  AudioCollector collector(start, end);
  for (bool is_first = true; !collector.is_full(); is_first = false) {
    const AVPacket* packet = demuxer.next();
    const std::optional<double> time = packet != nullptr ? time_of(packet->pts) : std::nullopt;
    const bool is_early = time && *time < start - kPreroll / 2;
    if (seeks && is_first && !is_early) return std::nullopt;
    try {
      packet != nullptr ? decoder.send(*packet) : decoder.end_stream();
    } catch (const Error&) {
      if (!is_early) throw;  // it may lack what came before it
    }
    while (const AVFrame* frame = decoder.receive()) collector.add(*frame, time_of(frame->pts));
    if (packet == nullptr) break;
  }
  return collector.part.rate > 0 ? std::optional(std::move(collector.part)) : std::nullopt;
}

}  // namespace

AudioPart read_audio(const FileBytes& file, const Index& index, double start, double end) {
  for (const bool seeks : {true, false}) {
    if (seeks && start < 2 * kPreroll) continue;
    auto part = collect_audio(file, index.container, index.start_time + start,
                              index.start_time + end, seeks);
    if (part) return std::move(*part);
  }
  fail("its audio track is empty");
}

}  // namespace headrace::codecs::video
