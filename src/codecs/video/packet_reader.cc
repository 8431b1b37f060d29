#include "codecs/video/packet_reader.h"

#include <algorithm>

#include "codecs/ffmpeg/demuxer.h"
#include "core/error.h"

namespace headrace::codecs::video {
namespace {

constexpr int64_t kGapWorthReading = 256 << 10, kLongestRead = 16 << 20;

}  // namespace

void PacketReader::read(int begin, int end, const Take& take) const {
  if (index_.lead >= 0) return read_directly(begin, end, take);
  const bool can_seek = index_.container == Container::kTransportStream && begin > 1 &&
                        index_.packets[begin - 1].position >= 0 &&
                        index_.packets[begin].position > index_.packets[begin - 1].position;
  if (can_seek && demux(begin, end, true, take)) return;
  require(demux(begin, end, false, take), "the file has changed while it was read");
}

void PacketReader::read_directly(int begin, int end, const Take& take) const {
  const std::vector<Index::Packet>& packets = index_.packets;
  while (begin < end) {
    const int64_t start = packets[begin].position;
    int64_t stop = start + packets[begin].size;
    int next = begin + 1;
    for (; next < end && stop - start < kLongestRead; next++) {
      const int64_t gap = packets[next].position - stop;
      if (gap < 0 || gap > kGapWorthReading) break;
      stop += gap + packets[next].size;
    }
    const Bytes bytes = file_.view(start + index_.lead, stop - start);
    require(std::ssize(bytes) == stop - start, "the file is cut short");
    for (; begin < next; begin++) {
      take(begin, bytes.subspan(packets[begin].position - start, packets[begin].size));
    }
  }
}

// Returns false if it did not find the first packet.
bool PacketReader::demux(int begin, int end, bool seeks, const Take& take) const {
  ffmpeg::Demuxer demuxer(file_, demuxer_of(index_.container), AVMEDIA_TYPE_VIDEO);
  const auto next = [&] {
    const AVPacket* packet = demuxer.next();
    while (packet != nullptr && packet->size == 0) packet = demuxer.next();
    return packet;
  };
  const int64_t start = index_.packets[begin].position;
  if (seeks) demuxer.seek_to_byte(index_.packets[begin - 1].position);
  const AVPacket* packet = next();
  for (int skipped = 0; packet != nullptr && (seeks ? packet->pos < start : skipped < begin);
       skipped++) {
    packet = next();
  }
  for (int number = begin; number < end; number++) {
    if (number > begin) packet = next();
    const bool fits =
        packet != nullptr && std::cmp_equal(packet->size, index_.packets[number].size);
    if (number == begin && (!fits || (seeks && packet->pos != start))) return false;
    if (!fits) fail("the file has changed while it was read");
    take(number, {packet->data, static_cast<size_t>(packet->size)});
  }
  return true;
}

}  // namespace headrace::codecs::video
