#include "io/formats/recordio.h"

#include <algorithm>
#include <array>

#include "core/rounding.h"
#include "io/formats/compression.h"

namespace headrace::io::recordio {
namespace {

constexpr std::string_view kMagic = "\x0A\x23\xD7\xCE";
constexpr uint64_t kPartHeaderSize = 8, kAlignment = 4;

// The length takes the low bits of the word after the magic one, and the part's place the rest.
constexpr int kLengthBits = 29;
enum Place : uint32_t { kWhole, kFirst, kMiddle, kLast };

// Lets a scan of small records take their headers from few reads.
class Windowed final : public ByteSource {
 public:
  explicit Windowed(ReadWindow& window) : window_(&window) {}

  size_t size() const override { return window_->source_size(); }
  void read(size_t offset, std::span<char> to) const override {
    window_->view({offset, to.size()}).copy(to.data(), to.size());
  }

 private:
  ReadWindow* window_;
};

}  // namespace

Record::Record(const ByteSource& file, uint64_t offset) : file_(&file) {
  for (uint64_t at = offset;; at = end()) {
    require(Extent{at, kPartHeaderSize}.lies_within(file.size()),
            "it is cut short: it ends inside the record at byte {}", offset);
    std::array<char, kPartHeaderSize> bytes{};
    file.read(at, bytes);
    const std::string_view header(bytes.data(), bytes.size());
    const auto word = number_at<uint32_t>(header, kMagic.size());
    const uint32_t place = word >> kLengthBits;
    require(header.starts_with(kMagic) && place <= kLast && (place <= kFirst) == parts_.empty(),
            "there is no RecordIO header at byte {}: the file is damaged or of another kind, or "
            "its index is stale",
            at);

    const Extent part{at + kPartHeaderSize, word & ((1U << kLengthBits) - 1)};
    require(part.lies_within(file.size()), "it is cut short: it ends inside the record at byte {}",
            offset);
    size_ += part.size + (parts_.empty() ? 0 : kMagic.size());
    parts_.push_back(part);
    if (place == kWhole || place == kLast) return;
  }
}

uint64_t Record::end() const {
  return parts_.back().offset + round_up(parts_.back().size, kAlignment);
}

void Record::read(std::span<char> to) const {
  for (const Extent& part : parts_) {
    if (&part != parts_.data()) to = to.subspan(kMagic.copy(to.data(), kMagic.size()));
    file_->read(part.offset, to.first(part.size));
    to = to.subspan(part.size);
  }
}

std::vector<Extent> scan(const ByteSource& file) {
  ReadWindow window(file);
  refuse_compressed(window);
  const Windowed source(window);
  std::vector<Extent> records;
  for (uint64_t offset = 0; offset < file.size(); offset = records.back().end()) {
    records.push_back({offset, Record(source, offset).end() - offset});
  }
  return records;
}

std::vector<uint64_t> read_index(const IndexLines& index) {
  std::vector<uint64_t> offsets;
  index([&](std::string_view line) {
    Words words(line);
    if (words.empty()) return;
    words.next();
    offsets.push_back(words.next_number("the record's offset"));
    words.expect_end();
  });
  std::sort(offsets.begin(), offsets.end());
  return offsets;
}

std::vector<Extent> records_at(std::span<const uint64_t> offsets, uint64_t base,
                               const ByteSource& file, ParseWarning& warning) {
  uint64_t end = 0;
  if (!offsets.empty()) {
    require(offsets.back() - base < file.size(),
            "it has {} bytes, but its index has a record at byte {}; the index is stale or the "
            "file is cut short",
            file.size(), offsets.back() - base);
    end = std::max(Record(file, offsets.front() - base).end(),
                   Record(file, offsets.back() - base).end());
  }
  if (end < file.size()) {
    warning.note("its index may be stale: it ends {} bytes before the file, which are not read",
                 file.size() - end);
  }
  std::vector<Extent> records;
  records.reserve(offsets.size());
  for (size_t i = 0; i < offsets.size(); i++) {
    const uint64_t offset = offsets[i] - base;
    records.push_back({offset, (i + 1 < offsets.size() ? offsets[i + 1] - base : end) - offset});
  }
  return records;
}

LabelledImage unpack_image(std::string_view record) {
  // The number of labels that follow, a label for when there are none, and two 64-bit ids.
  constexpr size_t kHeaderSize = 24, kLabelOffset = 4;
  require(record.size() >= kHeaderSize, "it has {} bytes, too few for an image's header",
          record.size());
  const size_t count = number_at<uint32_t>(record, 0);
  require(count <= (record.size() - kHeaderSize) / sizeof(float),
          "it has {} bytes, too few for its {} labels", record.size(), count);

  LabelledImage unpacked{.image = record.substr(kHeaderSize + count * sizeof(float))};
  if (count == 0) unpacked.labels.push_back(number_at<float>(record, kLabelOffset));
  for (size_t i = 0; i < count; i++) {
    unpacked.labels.push_back(number_at<float>(record, kHeaderSize + i * sizeof(float)));
  }
  return unpacked;
}

}  // namespace headrace::io::recordio
