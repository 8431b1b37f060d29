#include "io/formats/compression.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <new>
#include <string>
#include <vector>

#include "core/error.h"
#include "core/limits.h"
#include "io/fs/read_group.h"

namespace headrace::io {
namespace {

constexpr size_t kPageBytes = 1 << 20, kBytesPerRead = 8 << 20;

// Output beyond both of these is counted to its end before any more of it is kept.
constexpr uint64_t kSuspiciousBytes = 64 << 20, kSuspiciousRatio = 30;

class StreamDecoder {
 public:
  StreamDecoder() = default;
  virtual ~StreamDecoder() = default;
  StreamDecoder(const StreamDecoder&) = delete;
  StreamDecoder& operator=(const StreamDecoder&) = delete;

  // Shortens both by what it has used. Returns whether a stream has just ended.
  virtual bool decode(std::string_view& in, std::span<char>& out) = 0;
};

class Inflater final : public StreamDecoder {
 public:
  static constexpr int kAnyHeader = MAX_WBITS + 32, kNoHeader = -MAX_WBITS;

  explicit Inflater(int header) {
    if (inflateInit2(&stream_, header) != Z_OK) throw std::bad_alloc();
  }
  ~Inflater() override { inflateEnd(&stream_); }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;

  bool decode(std::string_view& in, std::span<char>& out) override {
    constexpr size_t kMost = 1 << 30;  // zlib counts in 32 bits
    const auto offered = static_cast<uInt>(std::min(in.size(), kMost));
    const auto room = static_cast<uInt>(std::min(out.size(), kMost));
    stream_.next_in = reinterpret_cast<const Bytef*>(in.data());
    stream_.next_out = reinterpret_cast<Bytef*>(out.data());
    stream_.avail_in = offered;
    stream_.avail_out = room;
    const int result = inflate(&stream_, Z_NO_FLUSH);
    if (result == Z_MEM_ERROR) throw std::bad_alloc();
    require(result == Z_OK || result == Z_BUF_ERROR || result == Z_STREAM_END,
            "its compressed data is damaged ({})", stream_.msg ? stream_.msg : zError(result));
    in.remove_prefix(offered - stream_.avail_in);
    out = out.subspan(room - stream_.avail_out);
    if (result == Z_STREAM_END) inflateReset(&stream_);
    return result == Z_STREAM_END;
  }

 private:
  z_stream stream_{};
};

class ZstdDecoder final : public StreamDecoder {
 public:
  ZstdDecoder() {
    if (!context_) throw std::bad_alloc();
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, 31);  // for `zstd --long`
  }

  bool decode(std::string_view& in, std::span<char>& out) override {
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const size_t result = ZSTD_decompressStream(context_.get(), &to, &from);
    require(ZSTD_isError(result) == 0, "its compressed data is damaged ({})",
            ZSTD_getErrorName(result));
    in.remove_prefix(from.pos);
    out = out.subspan(to.pos);
    return result == 0;
  }

 private:
  std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

// Gives a compressed file's content from front to back.
class Decompressor {
 public:
  Decompressor(const ByteSource& file, Compression compression) : file_(file) {
    if (compression == Compression::kZstd) {
      decoder_ = std::make_unique<ZstdDecoder>();
    } else {
      decoder_ = std::make_unique<Inflater>(Inflater::kAnyHeader);
    }
  }

  // Fills `to`, unless the content ends first. Returns how much it has given.
  size_t read(std::span<char> to) {
    ReadGroup::throw_if_ended();
    const size_t room = to.size();
    while (!to.empty()) {
      if (unused_.empty() && !refill() && is_between_streams_) break;
      if (is_between_streams_) {
        // Tapes and some writers pad the end with zeros.
        unused_.remove_prefix(std::min(unused_.find_first_not_of('\0'), unused_.size()));
        if (unused_.empty()) continue;
      }
      const size_t before = unused_.size() + to.size();
      is_between_streams_ = decoder_->decode(unused_, to);
      require(is_between_streams_ || unused_.size() + to.size() < before,
              "it is cut short: its compressed data does not end");
    }
    given_ += room - to.size();
    check_limit(Limit::kRecordBytes, given_, "what it has expanded to so far");
    return room - to.size();
  }

  bool is_suspicious() const {
    return given_ > kSuspiciousBytes && given_ / kSuspiciousRatio > offset_ - unused_.size();
  }

 private:
  bool refill() {
    buffer_.resize(std::min(kBytesPerRead, file_.size() - offset_));
    file_.read(offset_, buffer_);
    offset_ += buffer_.size();
    unused_ = buffer_;
    return !unused_.empty();
  }

  const ByteSource& file_;
  std::unique_ptr<StreamDecoder> decoder_;
  std::string buffer_;
  std::string_view unused_;
  size_t offset_ = 0, given_ = 0;
  bool is_between_streams_ = false;
};

// Grows without moving what it has.
class Pages final : public ByteSource {
 public:
  // Returns whether `fill` filled the page that it was given.
  template <class Fill>
  bool add(Fill fill) {
    pages_.push_back(std::make_unique_for_overwrite<char[]>(kPageBytes));
    const size_t count = fill(std::span(pages_.back().get(), kPageBytes));
    size_ += count;
    return count == kPageBytes;
  }

  size_t size() const override { return size_; }

  void read(size_t offset, std::span<char> to) const override {
    require(Extent{offset, to.size()}.lies_within(size_),
            "it is cut short: it expands to {} bytes, but {} are needed at {}", size_, to.size(),
            offset);
    while (!to.empty()) {
      const size_t count = std::min(to.size(), kPageBytes - offset % kPageBytes);
      std::copy_n(&pages_[offset / kPageBytes][offset % kPageBytes], count, to.begin());
      offset += count;
      to = to.subspan(count);
    }
  }

 private:
  std::vector<std::unique_ptr<char[]>> pages_;
  size_t size_ = 0;
};

// In one request for each several pages.
class Copier {
 public:
  explicit Copier(const ByteSource& file) : window_(file) {
    check_limit(Limit::kRecordBytes, file.size(), "the file");
  }

  size_t operator()(std::span<char> to) {
    const size_t count = std::min(to.size(), window_.source_size() - offset_);
    offset_ += window_.view({offset_, count}).copy(to.data(), count);
    return count;
  }

 private:
  ReadWindow window_;
  size_t offset_ = 0;
};

// Throws if the file expands too far, in little memory.
void measure(const ByteSource& file, Compression compression) {
  Decompressor content(file, compression);
  std::vector<char> page(kPageBytes);
  while (content.read(page) > 0) {
  }
}

}  // namespace

Compression compression_of(std::string_view head) {
  if (head.size() < 4) return Compression::kNone;
  if (head.starts_with("\x1F\x8B\x08")) return Compression::kGzip;
  // pzstd begins with a frame that is to be skipped.
  const auto magic = number_at<uint32_t>(head, 0);
  if (magic == ZSTD_MAGICNUMBER ||
      (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START) {
    return Compression::kZstd;
  }
  const bool is_zlib = head[0] == '\x78' && std::string_view("\x01\x5E\x9C\xDA").find(head[1]) < 4;
  return is_zlib ? Compression::kZlib : Compression::kNone;
}

void refuse_compressed(ReadWindow& window) {
  static constexpr std::pair<std::string_view, const char*> kSignatures[] = {
      {"\x1F\x8B\x08", "gzip"},     {"\x78\x9C", "zlib"},  {"BZh", "bzip2"},
      {"\x28\xB5\x2F\xFD", "zstd"}, {"PK\x03\x04", "zip"}, {"\xFD\x37zXZ", "xz"}};
  const std::string_view head = window.view({0, std::min<uint64_t>(8, window.source_size())});
  for (const auto& [signature, name] : kSignatures) {
    require(!head.starts_with(signature), "it is compressed with {}; decompress it first", name);
  }
}

std::unique_ptr<ByteSource> decompress(const ByteSource& file, Compression compression) {
  auto pages = std::make_unique<Pages>();
  if (compression == Compression::kNone) {
    for (Copier copier(file); pages->add(std::ref(copier));) {
    }
    return pages;
  }
  Decompressor content(file, compression);
  bool is_measured = false;
  while (pages->add([&](std::span<char> page) { return content.read(page); })) {
    if (is_measured || !content.is_suspicious()) continue;
    measure(file, compression);
    is_measured = true;
  }
  return pages;
}

void inflate_exactly(std::string_view deflated, std::span<char> to) {
  Inflater inflater(Inflater::kNoHeader);
  char spare = 0;  // zlib needs somewhere to write, even if only the stream's end is left
  std::span<char> beyond(&spare, 1);
  for (bool has_ended = false; !has_ended;) {
    const size_t before = deflated.size() + to.size();
    has_ended = inflater.decode(deflated, to.empty() ? beyond : to);
    require(!beyond.empty() && (has_ended ? to.empty() : deflated.size() + to.size() < before),
            "its compressed data does not have the size that is stated");
  }
}

}  // namespace headrace::io
