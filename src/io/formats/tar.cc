#include "io/formats/tar.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "core/ascii.h"
#include "core/error.h"
#include "core/limits.h"
#include "core/rounding.h"
#include "io/formats/compression.h"
#include "io/formats/index_text.h"

namespace headrace::io {
namespace {

constexpr Extent kName{0, 100}, kSize{124, 12}, kChecksum{148, 8}, kMagicField{257, 6},
    kPrefix{345, 155};
constexpr size_t kTypeOffset = 156;

// The most that the octal digits of the size field can say.
constexpr uint64_t kLargestOctalSize = (uint64_t{1} << 33) - 1;

// Writers pad the end to a multiple of their blocking factor, which is far below this.
constexpr uint64_t kMaxPadding = 4 << 20;

bool is_zeros(std::string_view bytes) { return bytes.find_first_not_of('\0') == bytes.npos; }
bool is_ascii(std::string_view text) {
  return std::all_of(text.begin(), text.end(), [](uint8_t byte) { return byte < 0x80; });
}

std::string_view up_to_zero(std::string_view bytes) { return bytes.substr(0, bytes.find('\0')); }
std::string_view text_of(std::string_view header, Extent field) {
  return up_to_zero(header.substr(field.offset, field.size));
}

// Octal or, after a first byte of 0x80, big-endian binary.
std::optional<uint64_t> number_of(std::string_view header, Extent field) {
  uint64_t number = 0;
  if (header[field.offset] == '\x80') {
    for (const uint8_t byte : header.substr(field.offset + 1, field.size - 1)) {
      if (number >> 56 != 0) return std::nullopt;
      number = number << 8 | byte;
    }
    return number;
  }
  const std::string_view digits = Words(text_of(header, field)).next();
  const bool is_whole =
      std::from_chars(digits.begin(), digits.end(), number, 8).ptr == digits.end();
  return is_whole ? std::optional(number) : std::nullopt;
}

// The sum counts its own field as blanks. Some old writers took the bytes as signed.
template <class Byte>
uint64_t checksum_of(std::string_view header) {
  int sum = kChecksum.size * ' ';
  for (size_t i = 0; i < kTarBlock; i++) sum += static_cast<Byte>(header[i]);
  for (size_t i = kChecksum.offset; i < kChecksum.end(); i++) sum -= static_cast<Byte>(header[i]);
  return sum;
}

bool is_header(std::string_view block) {
  const std::optional<uint64_t> stored = number_of(block, kChecksum);
  return (stored == checksum_of<uint8_t>(block) || stored == checksum_of<int8_t>(block)) &&
         number_of(block, kSize);
}

std::string name_of(std::string_view header) {
  // GNU's format, whose magic ends in a blank, keeps other things where the prefix would be.
  const std::string_view prefix =
      text_of(header, kMagicField) == "ustar" ? text_of(header, kPrefix) : "";
  return std::string(prefix).append(prefix.empty() ? "" : "/").append(text_of(header, kName));
}

// What extension headers say about the member that follows them.
struct Overrides {
  std::optional<std::string> name;
  std::optional<uint64_t> size;
  bool is_sparse = false;

  // Each record is "<its own length> <key>=<value>\n".
  void read_pax(std::string_view records, uint64_t offset) {
    while (!records.empty() && records[0] != '\0') {
      const size_t blank = records.find(' '), equals = records.find('=');
      const uint64_t length = parse_number<uint64_t>(records.substr(0, blank)).value_or(0);
      require(blank < equals && equals < length && length <= records.size() &&
                  records[length - 1] == '\n',
              "the pax header at byte {} is damaged", offset);
      const std::string_view key = records.substr(blank + 1, equals - blank - 1),
                             value = records.substr(equals + 1, length - equals - 2);
      if (key == "path") name = up_to_zero(value);
      if (key == "size") {
        size = parse_number<uint64_t>(value);
        require(size.has_value(), "the pax header at byte {} has a bad size", offset);
      }
      is_sparse |= key.starts_with("GNU.sparse.");
      records.remove_prefix(length);
    }
  }
};

}  // namespace

TarReader::TarReader(const ByteSource& archive, ParseWarning& warning, uint64_t offset)
    : window_(archive), warning_(&warning), offset_(round_up(offset, kTarBlock)) {
  require(archive.size() > 0, "it is empty");
}

std::optional<std::string_view> TarReader::next_header() {
  const uint64_t size = window_.source_size();
  if (offset_ >= size) {
    warning_->note("it has no end marker, so it may be cut short");
    return std::nullopt;
  }
  const std::string_view block = window_.view({offset_, std::min(kTarBlock, size - offset_)});
  if (block.size() == kTarBlock && is_header(block)) return block;
  if (is_zeros(block)) {
    check_after_end();
    return std::nullopt;
  }
  if (offset_ == 0) {
    refuse_compressed(window_);
    fail("it is not a tar archive, or its first header is cut short or damaged");
  }
  fail("the header at byte {} is {}", offset_, block.size() < kTarBlock ? "cut short" : "damaged");
}

// Archives that were joined with `cat`, and downloads with holes, look as if they ended early.
void TarReader::check_after_end() {
  const uint64_t rest = window_.source_size() - offset_;
  if (rest > kMaxPadding || !is_zeros(window_.view({offset_, rest}))) {
    warning_->note("the archive ends at byte {}; the {} bytes after that are not read", offset_,
                   rest);
  }
}

std::optional<TarMember> TarReader::next() {
  Overrides overrides;
  const uint64_t first = offset_;
  while (const std::optional<std::string_view> header = next_header()) {
    const uint64_t start = offset_;
    const char type = (*header)[kTypeOffset];
    const auto is_one_of = [type](std::string_view types) {
      return types.find(type) != types.npos;
    };
    TarMember member{
        name_of(*header), {start + kTarBlock, number_of(*header, kSize).value_or(0)}, first};

    const bool is_extension = is_one_of("LKxXg");
    if (is_extension) {
      check_limit(Limit::kHeaderBytes, member.data.size, "an extended header");
    } else {
      Overrides given = std::exchange(overrides, {});
      if (given.name) member.name = std::move(*given.name);
      member.data.size = is_one_of("123456") ? 0 : given.size.value_or(member.data.size);
      require(type != 'S' && !given.is_sparse,
              "\"{}\" is stored as a sparse file; make the archive without --sparse", member.name);
    }
    require(member.data.lies_within(window_.source_size()),
            "it is cut short: it ends inside \"{}\", which has {} bytes", member.name,
            member.data.size);
    offset_ = round_up(member.data.end(), kTarBlock);

    if (type == 'L') overrides.name = up_to_zero(window_.view(member.data));
    if (is_one_of("xX")) overrides.read_pax(window_.view(member.data), start);
    if (is_one_of("12")) {
      warning_->note("\"{}\" is a link, and links are not read; GNU tar stores their data with {}",
                     member.name, "--dereference --hard-dereference");
    }
    if ((type == '\0' || is_one_of("07")) && !member.name.ends_with('/')) return member;
  }
  require(!overrides.name && !overrides.size, "it is cut short after an extended header");
  return std::nullopt;
}

bool begins_tar(std::string_view head) { return head.size() >= kTarBlock && is_header(head); }

bool is_tar_member(const ByteSource& archive, Extent data, std::string_view suffix) {
  if (data.offset < kTarBlock || !data.lies_within(archive.size())) return false;
  std::array<char, kTarBlock> block{};
  archive.read(data.offset - kTarBlock, block);
  const std::string_view header(block.data(), block.size()), name = text_of(header, kName);

  // The true values of these may be in an extension header, which cannot be found from here.
  const bool is_size_unsure = data.size > kLargestOctalSize;
  const bool is_name_unsure = name.size() + 1 >= kName.size || !is_ascii(suffix);
  return is_header(header) && (is_size_unsure || number_of(header, kSize) == data.size) &&
         (is_name_unsure || name.ends_with(suffix));
}

}  // namespace headrace::io
