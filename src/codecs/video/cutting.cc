// Finds the packets that some frames depend on, and makes a Clip of them.
#include <algorithm>
#include <map>
#include <utility>

#include "codecs/video/bitstream.h"
#include "codecs/video/clip.h"
#include "codecs/video/packet_reader.h"
#include "core/error.h"
#include "core/limits.h"

namespace headrace::codecs::video {
namespace {

class Cutter {
 public:
  Cutter(const FileBytes& file, const Index& index, std::span<const int> frames)
      : index_(index), reader_(file, index), bitstream_(index.format.codec, index.header) {
    for (const int frame : frames) {
      const auto place = static_cast<int32_t>(wanted_.size());
      places_.push_back(frame == kPadding
                            ? kPadding
                            : wanted_.try_emplace(index.frames.at(frame), place).first->second);
    }
  }

  std::vector<uint8_t> cut(const ClipColors& colors) {
    // From the back, since a run may turn out to begin earlier than the index says.
    std::vector<Run> runs;
    uint64_t bytes = 0;
    for (auto next = wanted_.rbegin(); next != wanted_.rend();) {
      Run run{.key = key_for(next->first), .end = end_of(next->first)};
      while (true) {
        for (; next != wanted_.rend() && next->first >= index_.keys[run.key]; ++next) {
          run.key = std::min(run.key, key_for(next->first));
        }
        read(run, bytes);
        if (run.key == 0 || run.traits.front().can_start) break;
        run.key--;
      }
      bytes += run.data.size();
      runs.push_back(std::move(run));
    }
    std::ranges::reverse(runs);
    return join(runs, colors);
  }

 private:
  // Packets in a row, from a key frame on.
  struct Run {
    int key = 0;  // among the index's keys
    int end = 0;
    std::vector<uint8_t> data;
    std::vector<Bitstream::Traits> traits;  // of the packets that have been read
  };

  // In an open group of pictures, a frame that is shown before its key frame needs the one before.
  int key_for(int packet) const {
    auto key =
        static_cast<int>(std::ranges::upper_bound(index_.keys, packet) - index_.keys.begin());
    const auto serves = [&](const Index::Packet& start) {
      return start.rank >= 0 && start.rank <= index_.packets[packet].rank;
    };
    while (key > 1 && !serves(index_.packets[index_.keys[key - 1]])) key--;
    return std::max(key - 1, 0);
  }

  // A frame's second field may be a packet of its own.
  int end_of(int packet) const {
    const bool has_more = index_.format.is_interlaced && packet + 1 < std::ssize(index_.packets) &&
                          index_.packets[packet + 1].rank < 0;
    return packet + (has_more ? 2 : 1);
  }

  // Puts what it lacks before what it has.
  void read(Run& run, uint64_t bytes_of_others) const {
    const int begin = index_.keys[run.key], end = run.end - static_cast<int>(run.traits.size());
    uint64_t bytes = run.data.size();
    for (int packet = begin; packet < end; packet++) bytes += index_.packets[packet].size;
    check_limit(Limit::kRecordBytes, bytes_of_others + bytes, "the encoded clip");
    Run longer{run.key, run.end};
    longer.data.reserve(bytes);
    reader_.read(begin, end, [&](int /*packet*/, Bytes packet) {
      longer.data.insert(longer.data.end(), packet.begin(), packet.end());
      longer.traits.push_back(bitstream_.traits_of(packet));
    });
    longer.data.insert(longer.data.end(), run.data.begin(), run.data.end());
    longer.traits.insert(longer.traits.end(), run.traits.begin(), run.traits.end());
    run = std::move(longer);
  }

  void take_packets(const Run& run, std::vector<Clip::Packet>& packets,
                    std::vector<Bytes>& contents) const {
    const int first = index_.keys[run.key];
    const int top_layer = std::ranges::max(run.traits, {}, &Bitstream::Traits::layer).layer;
    Bytes rest = run.data;
    for (int number = first; number < run.end; number++) {
      const Index::Packet& listed = index_.packets[number];
      const Bitstream::Traits& traits = run.traits[number - first];
      const Bytes content = rest.first(listed.size);
      rest = rest.subspan(listed.size);
      const auto wanted = wanted_.find(number);
      const bool is_needed = wanted != wanted_.end() || number == first;
      const bool can_go = traits.is_disposable && traits.layer == top_layer;
      if (!is_needed && can_go && !index_.format.is_interlaced) continue;

      const bool is_leading = listed.rank < index_.packets[first].rank;
      const bool reorders = index_.format.reordering > 0;
      packets.push_back({
          .offset = packets.empty() ? 0 : packets.back().offset + packets.back().size,
          .size = listed.size,
          .place = wanted != wanted_.end() ? wanted->second : -1,
          .starts_run = number == first,
          .gives_frame = listed.rank >= 0,
          .may_fail = !is_needed && is_leading && (reorders || listed.rank >= 0),
      });
      contents.push_back(content);
    }
  }

  std::vector<uint8_t> join(const std::vector<Run>& runs, const ClipColors& colors) const {
    std::vector<Clip::Packet> packets;
    std::vector<Bytes> parts(3);
    for (const Run& run : runs) take_packets(run, packets, parts);
    const auto count = [](const auto& values) { return static_cast<uint32_t>(values.size()); };
    const Clip::Head head{index_.format,  colors,         count(packets),
                          count(places_), count(wanted_), count(index_.header)};
    const auto bytes_of = []<class T>(const T* values, size_t size) {
      return Bytes(reinterpret_cast<const uint8_t*>(values), size * sizeof(T));
    };
    parts[0] = bytes_of(packets.data(), packets.size());
    parts[1] = bytes_of(places_.data(), places_.size());
    parts[2] = index_.header;
    parts.push_back(bytes_of(&head, 1));

    size_t size = 0;
    for (const Bytes part : parts) size += part.size();
    std::vector<uint8_t> clip;
    clip.reserve(size);
    for (const Bytes part : parts) clip.insert(clip.end(), part.begin(), part.end());
    return clip;
  }

  const Index& index_;
  const PacketReader reader_;
  const Bitstream bitstream_;
  std::map<int, int32_t> wanted_;  // from packets to places
  std::vector<int32_t> places_;
};

}  // namespace

std::vector<uint8_t> cut_clip(const FileBytes& file, const Index& index,
                              std::span<const int> frames, const ClipColors& colors) {
  require(frames.size() <= kMostFramesInClip, "a clip may have at most {} frames, not {}",
          kMostFramesInClip, frames.size());
  check_limit(Limit::kRecordBytes, frames.size() * 3 * index.format.width * index.format.height,
              "the decoded clip");
  return Cutter(file, index, frames).cut(colors);
}

}  // namespace headrace::codecs::video
