// Makes an Index: from the packets' times where those tell the frames, and else by decoding.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <optional>
#include <span>
#include <utility>

#include "codecs/ffmpeg/demuxer.h"
#include "codecs/video/bitstream.h"
#include "codecs/video/host_decoder.h"
#include "codecs/video/index.h"
#include "codecs/video/packet_reader.h"
#include "core/error.h"
#include "core/limits.h"

namespace headrace::codecs::video {
namespace {

constexpr int kMostPackets = 1 << 24, kMostReordering = 16;

kernels::Orientation orientation_of(const AVStream& stream) {
#if LIBAVFORMAT_VERSION_INT >= AV_VERSION_INT(60, 15, 100)
  const std::span notes(stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data);
#else
  const std::span notes(stream.side_data, stream.nb_side_data);
#endif
  for (const AVPacketSideData& note : notes) {
    std::array<int32_t, 9> m{};
    if (note.type != AV_PKT_DATA_DISPLAYMATRIX || note.size < sizeof m) continue;
    std::memcpy(m.data(), note.data, sizeof m);
    const bool transpose = std::abs(int64_t{m[1]}) > std::abs(int64_t{m[0]});
    return {.flip_rows = m[transpose ? 3 : 4] < 0,
            .flip_columns = m[transpose ? 1 : 0] < 0,
            .transpose = transpose};
  }
  return {};
}

class Indexer {
 public:
  explicit Indexer(const FileBytes& file) : file_(file) {}

  Index run() && {
    index_.container = whole_container_of(file_);
    scan();
    require(!index_.keys.empty(), "the video has no {}", stamps_.empty() ? "frames" : "key frame");
    if (!order_by_times() || !probe_start()) order_by_decoding();
    take_order();
    return std::move(index_);
  }

 private:
  struct Stamp {
    int64_t pts = 0, dts = 0;
    bool is_hidden = false;  // by an edit list
    bool gives_frame = true;
  };

  Codec codec() const { return index_.format.codec; }

  // In MPEG-4, a few bytes stand for a repeated frame, or for one that came with the last packet.
  bool is_placeholder(int64_t size) const { return codec() == Codec::kMpeg4 && size <= 20; }

  // Whether the frames that are shown before this key frame lack their references. FFmpeg's H.264
  // decoder would make something of them.
  bool spoils_leading_frames(Bytes key) const {
    return Bitstream(codec(), index_.header).traits_of(key).may_be_open;
  }

  void scan() {
    ffmpeg::Demuxer demuxer(file_, demuxer_of(index_.container), AVMEDIA_TYPE_VIDEO);
    take_stream(demuxer.stream());
    if (index_.container == Container::kMp4) {
      index_.lead = 0;
      if (codec() != Codec::kVp8) demuxer.leave_out_data();
    }
    const ffmpeg::Quiet quiet;
    while (const AVPacket* packet = demuxer.next()) {
      if (packet->size > 0) take_packet(*packet);
    }
    // It goes on after damage, and only its log tells.
    require(index_.container != Container::kMatroska || !quiet.has_dropped_error(),
            "the file is damaged or cut short: some of its packets cannot be read");
    index_.has_audio = demuxer.has(AVMEDIA_TYPE_AUDIO);
  }

  void take_stream(const AVStream& stream) {
    const AVCodecParameters& given = *stream.codecpar;
    index_.format = {.codec = codec_of(given.codec_id),
                     .codec_tag = given.codec_tag,
                     .width = given.width,
                     .height = given.height,
                     .is_full_range = given.color_range == AVCOL_RANGE_JPEG,
                     .matrix = given.color_space,
                     .orientation = orientation_of(stream)};
    check_limit(Limit::kHeaderBytes, given.extradata_size, "the codec's header");
    index_.header.assign(given.extradata, given.extradata + given.extradata_size);
    tick_ = stream.time_base.den > 0 ? av_q2d(stream.time_base) : 0;
  }

  void take_packet(const AVPacket& packet) {
    const Bytes bytes(packet.data, packet.size);
    std::vector<Index::Packet>& packets = index_.packets;
    require(std::ssize(packets) < kMostPackets, "the video has over {} frames", kMostPackets);
    size_t size = 0;
    const uint8_t* header =
        ffmpeg::api().av_packet_get_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, &size);
    require(header == nullptr || std::ranges::equal(Bytes(header, size), index_.header),
            "the video changes its codec's settings at frame {}; encode it anew", packets.size());

    if (index_.container == Container::kMatroska || index_.container == Container::kAvi) {
      if (packets.empty()) find_lead(packet.pos, bytes);
      if (!packets.empty() && packet.pos < packets.back().position + packets.back().size) {
        index_.lead = -1;
      }
    }
    const bool is_key = codec() == Codec::kMjpeg ||
                        ((packet.flags & AV_PKT_FLAG_KEY) != 0 && !is_placeholder(packet.size));
    if (is_key && index_.header.empty() && index_.keys.empty()) {
      const Bytes own = Bitstream::header_in(codec(), bytes);
      index_.header.assign(own.begin(), own.end());
    }
    if (is_key) index_.keys.push_back(static_cast<int32_t>(packets.size()));
    packets.push_back({packet.pos, static_cast<uint32_t>(packet.size), -1, is_key});
    const bool is_shown = codec() != Codec::kVp8 || (bytes[0] & 0x10) != 0;
    stamps_.push_back({packet.pts, packet.dts, (packet.flags & AV_PKT_FLAG_DISCARD) != 0,
                       is_shown && !index_.keys.empty()});
    if (packet.duration > 0 && tick_ > 0)
      last_duration_ = static_cast<double>(packet.duration) * tick_;
  }

  void find_lead(int64_t position, Bytes bytes) {
    constexpr int kLongestLead = 8;
    for (int lead = 0; position >= 0 && lead <= kLongestLead && index_.lead < 0; lead++) {
      if (std::ranges::equal(file_.view(position + lead, bytes.size()), bytes)) index_.lead = lead;
    }
  }

  // Returns whether the times can be trusted.
  bool order_by_times() {
    for (int i = 0; i < std::ssize(stamps_); i++) {
      if (stamps_[i].gives_frame) order_.push_back(i);
    }
    if (codec() != Codec::kH264 && codec() != Codec::kHevc && codec() != Codec::kMpeg4) return true;
    const auto is_odd = [&](int i) {
      return stamps_[i].pts == AV_NOPTS_VALUE || is_placeholder(index_.packets[i].size);
    };
    if (index_.container == Container::kAvi || std::ranges::any_of(order_, is_odd)) return false;
    const auto pts = [&](int i) { return stamps_[i].pts; };
    std::ranges::stable_sort(order_, {}, pts);
    index_.format.reordering = reordering();
    return index_.format.reordering <= kMostReordering &&
           std::ranges::adjacent_find(order_, {}, pts) == order_.end();
  }

  // The most frames that are decoded before one that they follow.
  int reordering() const {
    int most = 0;
    for (auto frame = order_.begin(); frame != order_.end(); ++frame) {
      const auto end = frame + std::min<int64_t>(order_.end() - frame, 4 * kMostReordering);
      const auto count = std::count_if(frame, end, [&](int later) { return later < *frame; });
      most = std::max(most, static_cast<int>(count));
    }
    return most;
  }

  // Decodes the first key frame for the format, and the frames that are shown before it, which a
  // cut may have left without their references. Returns whether the order stands.
  bool probe_start() {
    const int key = index_.keys.front();
    const auto leading_end = std::ranges::find(order_, key);
    if (leading_end == order_.end()) return false;
    std::vector<int> decoded;
    Format format = index_.format;
    HostDecoder decoder(index_.format, index_.header, [&](int packet, const AVFrame& frame) {
      if (is_concealed(frame)) return;
      if (decoded.empty()) take_format(frame, format);
      decoded.push_back(packet);
    });
    bool is_open = false;
    const int last = *std::max_element(order_.begin(), leading_end + 1);
    PacketReader(file_, index_).read(key, last + 1, [&](int packet, Bytes bytes) {
      if (packet == key) is_open = spoils_leading_frames(bytes);
      if (packet == key || !is_open) decoder.send(packet, bytes, /*may_fail=*/packet != key);
    });
    decoder.drain();
    if (std::ranges::count(decoded, key) == 0) return false;
    if (format.is_interlaced && codec() == Codec::kH264) return false;  // a packet may be a field
    const auto failed = [&](int packet) { return std::ranges::count(decoded, packet) == 0; };
    order_.erase(std::remove_if(order_.begin(), leading_end, failed), leading_end);
    index_.format = format;
    return true;
  }

  void order_by_decoding() {
    order_.clear();
    Format format = index_.format;
    format.reordering = kMostReordering;
    const int key = index_.keys.front();
    bool has_key = false, is_open = false;
    HostDecoder decoder(format, index_.header, [&](int packet, const AVFrame& frame) {
      has_key |= packet == key;
      if (!has_key && (is_open || is_concealed(frame))) return;
      require(!is_concealed(frame), "the file is damaged: frame {} has errors", order_.size());
      if (order_.empty()) take_format(frame, index_.format);
      if (order_.empty() || order_.back() != packet) order_.push_back(packet);
    });
    const auto end = static_cast<int>(index_.packets.size());
    PacketReader(file_, index_).read(key, end, [&](int packet, Bytes bytes) {
      if (packet == key) is_open = spoils_leading_frames(bytes);
      decoder.send(packet, bytes, /*may_fail=*/packet != key && !has_key);
    });
    decoder.drain();
    index_.format.reordering = std::min(reordering(), kMostReordering);
  }

  void take_order() {
    for (int rank = 0; rank < std::ssize(order_); rank++) {
      index_.packets[order_[rank]].rank = rank;
      if (!stamps_[order_[rank]].is_hidden) index_.frames.push_back(order_[rank]);
    }
    require(index_.size() > 0, "the video has no frame that can be decoded");
    matrix_of(index_.format, ImageType::kRgb);
    take_times();
  }

  // AVI has only the times of decoding, and streams that were joined have a clock that starts
  // again.
  void take_times() {
    const auto times_by = [&](int64_t Stamp::*field) {
      std::vector<double> times;
      times.reserve(index_.frames.size() + 1);
      for (const int packet : index_.frames) {
        const int64_t stamp = stamps_[packet].*field;
        times.push_back(stamp == AV_NOPTS_VALUE ? NAN : static_cast<double>(stamp) * tick_);
      }
      return times;
    };
    const auto is_usable = [](const std::vector<double>& times) {
      return std::ranges::none_of(times, [](double time) { return !std::isfinite(time); });
    };
    const bool is_avi = index_.container == Container::kAvi;
    std::vector<double> times = times_by(is_avi ? &Stamp::dts : &Stamp::pts);
    if (is_avi && is_usable(times)) std::ranges::sort(times);
    if (!is_usable(times) || !std::ranges::is_sorted(times)) {
      const double first = std::isfinite(times[0]) ? times[0] : 0;
      for (int i = 0; i < index_.size(); i++) times[i] = first + i * last_duration_;
    }
    index_.start_time = times[0];
    for (double& time : times) time -= index_.start_time;
    const double mean = times.back() / std::max(index_.size() - 1, 1);
    times.push_back(times.back() + (mean > 0 ? mean : last_duration_));
    index_.times = std::move(times);
  }

  const FileBytes& file_;
  Index index_;
  std::vector<Stamp> stamps_;  // of each packet
  std::vector<int> order_;     // the packets that give frames, as those are shown
  double tick_ = 0, last_duration_ = 1.0 / 25;
};

}  // namespace

Index Index::of(const FileBytes& file) { return Indexer(file).run(); }

}  // namespace headrace::codecs::video
