#include "io/formats/tfrecord.h"

#include <array>
#include <bit>
#include <optional>

#include "io/formats/checksums.h"
#include "io/formats/compression.h"

namespace headrace::io::tfrecord {
namespace {

constexpr size_t kLengthSize = 8, kHeaderSize = 12, kFramingSize = 16;

uint32_t checksum_of(std::string_view bytes) { return std::rotr(crc32c(bytes), 15) + 0xA282EAD8; }

// DALI checks no checksum, so there are writers that leave them all zero.
bool has_checksums(std::string_view header) {
  return number_at<uint32_t>(header, kLengthSize) != 0;
}

std::optional<uint64_t> length_in(std::string_view header) {
  const auto length = number_at<uint64_t>(header, 0);
  const bool is_valid = has_checksums(header) ? number_at<uint32_t>(header, kLengthSize) ==
                                                    checksum_of(header.substr(0, kLengthSize))
                                              : length > 0;
  return is_valid ? std::optional(length) : std::nullopt;
}

[[noreturn]] void fail_as_stale(std::string_view problem) {
  fail(
      "{}, so the index is stale or the file is damaged; run tfrecord2idx again, or leave out "
      "`index_path`",
      problem);
}

[[noreturn]] void fail_to_find(Extent record) {
  fail_as_stale(
      fmt::format("there is no record of {} bytes at byte {}", record.size, record.offset));
}

void check_indexed(const ByteSource& file, Extent record) {
  std::array<char, kHeaderSize> header{};
  file.read(record.offset, header);
  if (length_in({header.data(), header.size()}) != record.size - kFramingSize) fail_to_find(record);
}

}  // namespace

bool begins_file(std::string_view head, uint64_t size) {
  return head.size() >= kHeaderSize && length_in(head).value_or(UINT64_MAX) < size;
}

std::vector<Extent> scan(const ByteSource& file) {
  ReadWindow window(file);
  std::vector<Extent> records;
  for (uint64_t offset = 0; offset < file.size(); offset = records.back().end()) {
    const uint64_t rest = file.size() - offset;
    require(rest >= kFramingSize, "it is cut short: it ends inside the record at byte {}", offset);
    const std::optional<uint64_t> length = length_in(window.view({offset, kHeaderSize}));
    if (offset == 0 && (!length || *length > rest)) refuse_compressed(window);
    if (!length) {
      require(offset > 0, "it is not a TFRecord file, or its first record is damaged");
      fail("the length of the record at byte {} is damaged", offset);
    }
    require(*length <= rest - kFramingSize,
            "it is cut short: it ends inside the record at byte {}, which has {} bytes", offset,
            *length);
    records.push_back({offset, *length + kFramingSize});
  }
  return records;
}

std::vector<Extent> read_index(const IndexLines& index, const ByteSource& file,
                               ParseWarning& warning) {
  std::vector<Extent> records;
  Extent last;
  index([&](std::string_view line) {
    Words words(line);
    if (words.empty()) return;
    const Extent record{words.next_number("the record's offset"),
                        words.next_number("the record's size")};
    words.expect_end();
    if (record.size < kFramingSize || !record.lies_within(file.size())) fail_to_find(record);
    if (records.empty()) check_indexed(file, record);
    if (record.offset >= last.offset) last = record;
    records.push_back(record);
  });
  if (!records.empty()) check_indexed(file, last);
  if (last.end() < file.size()) {
    warning.note("its index may be stale: it ends {} bytes before the file, which are not read",
                 file.size() - last.end());
  }
  return records;
}

std::string make_index(const ByteSource& file) {
  std::string lines;
  for (const Extent& record : scan(file))
    lines += fmt::format("{} {}\n", record.offset, record.size);
  return lines;
}

std::string_view payload_of(std::string_view record) {
  if (record.size() < kFramingSize || length_in(record) != record.size() - kFramingSize) {
    fail_as_stale("it does not have the length that the index gives");
  }
  const std::string_view payload = record.substr(kHeaderSize, record.size() - kFramingSize);
  require(!has_checksums(record) ||
              number_at<uint32_t>(record, kHeaderSize + payload.size()) == checksum_of(payload),
          "it is damaged: its checksum does not match");
  return payload;
}

}  // namespace headrace::io::tfrecord
