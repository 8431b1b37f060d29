#include "codecs/ffmpeg/demuxer.h"

#include <algorithm>
#include <span>

#include "core/error.h"

namespace headrace::codecs::ffmpeg {
namespace {

int refuse_to_open(AVFormatContext* /*context*/, AVIOContext** /*io*/, const char* /*url*/,
                   int /*flags*/, AVDictionary** /*options*/) {
  return AVERROR(EPERM);
}

// An album's cover is no video.
bool is_of_type(const AVStream* stream, AVMediaType type) {
  return stream != nullptr && stream->codecpar->codec_type == type &&
         (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) == 0;
}

}  // namespace

int Demuxer::on_read(void* self, uint8_t* out, int wanted) {
  auto& demuxer = *static_cast<Demuxer*>(self);
  FileCursor& cursor = demuxer.cursor_;
  const int64_t at = cursor.tell();
  const auto after = std::ranges::upper_bound(demuxer.left_out_, std::pair(at, INT64_MAX));
  if (after != demuxer.left_out_.begin() && at < after[-1].second) {
    const int64_t count = std::min<int64_t>(wanted, after[-1].second - at);
    std::fill_n(out, count, 0);
    cursor.seek(count, SEEK_CUR);
    return static_cast<int>(count);
  }
  const int64_t count = cursor.read(out, wanted);
  return count > 0 ? static_cast<int>(count) : AVERROR_EOF;
}

int64_t Demuxer::on_seek(void* self, int64_t offset, int whence) {
  FileCursor& cursor = static_cast<Demuxer*>(self)->cursor_;
  if ((whence & AVSEEK_SIZE) != 0) return cursor.size();
  whence &= ~AVSEEK_FORCE;
  // The cursor would stop at the end, and FFmpeg would think that it is where it asked to be.
  if (whence == SEEK_SET && (offset < 0 || offset > cursor.size())) return AVERROR_EOF;
  return cursor.seek(offset, whence);
}

Owned<AVIOContext> Demuxer::make_io() {
  constexpr int kBufferBytes = 1 << 15;
  auto* buffer = static_cast<uint8_t*>(api().av_malloc(kBufferBytes));
  if (buffer == nullptr) throw std::bad_alloc();
  AVIOContext* io =
      api().avio_alloc_context(buffer, kBufferBytes, 0, this, on_read, nullptr, on_seek);
  if (io == nullptr) api().av_free(buffer);
  return own(io);
}

Demuxer::Demuxer(const FileBytes& file, const char* format, AVMediaType type)
    : cursor_(file), io_(make_io()), packet_(own(api().av_packet_alloc())) {
  open(format);
  choose_stream(type);
}

void Demuxer::open(const char* format) {
  const AVInputFormat* demuxer = api().av_find_input_format(format);
  if (demuxer == nullptr)
    fail(ErrorKind::kSystem, "the installed FFmpeg was built without the demuxer \"{}\"", format);
  const Quiet quiet;
  AVFormatContext* context = own(api().avformat_alloc_context()).release();
  context->pb = io_.get();
  context->io_open = refuse_to_open;
  const int result = api().avformat_open_input(&context, "", demuxer, nullptr);
  context_.reset(context);  // null after a failure
  cursor_.rethrow();
  check(result, "its header cannot be read");
}

void Demuxer::choose_stream(AVMediaType type) {
  const auto rank = [&](const AVStream* stream) {
    if (!is_of_type(stream, type)) return 0;
    return (stream->disposition & AV_DISPOSITION_DEFAULT) != 0 ? 2 : 1;
  };
  for (AVStream* stream : std::span(context_->streams, context_->nb_streams)) {
    stream->discard = AVDISCARD_ALL;
    if (rank(stream) > rank(stream_)) stream_ = stream;
  }
  require(stream_ != nullptr, "the file has no {} track",
          type == AVMEDIA_TYPE_AUDIO ? "audio" : "video");
  stream_->discard = AVDISCARD_DEFAULT;
}

bool Demuxer::has(AVMediaType type) const {
  return std::ranges::any_of(std::span(context_->streams, context_->nb_streams),
                             [&](const AVStream* stream) { return is_of_type(stream, type); });
}

void Demuxer::seek_to_time(int64_t timestamp) {
  const Quiet quiet;
  has_sought_ = true;
  api().av_seek_frame(context_.get(), stream_->index, timestamp, AVSEEK_FLAG_BACKWARD);
  cursor_.rethrow();
}

void Demuxer::seek_to_byte(int64_t position) {
  const Quiet quiet;
  has_sought_ = true;
  api().av_seek_frame(context_.get(), stream_->index, position, AVSEEK_FLAG_BYTE);
  cursor_.rethrow();
}

void Demuxer::leave_out_data() {
  for (int i = 0; const AVIndexEntry* entry = api().avformat_index_get_entry(stream_, i); i++) {
    require(entry->pos >= 0 && entry->pos <= cursor_.size() - entry->size,
            "the file is cut short: it lists a packet at byte {}, and has {} bytes", entry->pos,
            cursor_.size());
    left_out_.emplace_back(entry->pos, entry->pos + entry->size);
  }
  std::ranges::sort(left_out_);
  context_->flags |= AVFMT_FLAG_NOPARSE | AVFMT_FLAG_NOFILLIN;
  io_->direct = 1;  // or it would read through what lies between the packets
}

const AVPacket* Demuxer::next() {
  const Quiet quiet;
  int result = 0;
  do {
    api().av_packet_unref(packet_.get());
    result = api().av_read_frame(context_.get(), packet_.get());
  } while (result >= 0 && packet_->stream_index != stream_->index);
  cursor_.rethrow();
  if (result == AVERROR_EOF) {
    const int listed = api().avformat_index_get_entries_count(stream_);
    require(has_sought_ || packets_ >= listed,
            "the file is damaged or cut short: it lists {} packets and has {}", listed, packets_);
    return nullptr;
  }
  check(result, "a packet cannot be read");
  require((packet_->flags & AV_PKT_FLAG_CORRUPT) == 0,
          "the file is damaged or cut short: the packet at byte {} is not whole", packet_->pos);
  // An index can list the same bytes without end.
  require(++packets_ <= cursor_.size(), "the file is damaged: it lists more packets than bytes");
  return packet_.get();
}

}  // namespace headrace::codecs::ffmpeg
