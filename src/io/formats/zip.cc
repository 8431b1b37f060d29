#include "io/formats/zip.h"

#include <algorithm>
#include <ranges>

#include "core/error.h"
#include "core/limits.h"
#include "io/formats/checksums.h"
#include "io/formats/compression.h"

namespace headrace::io::zip {
namespace {

constexpr size_t kEndSize = 22, kLocatorSize = 20, kEnd64Size = 56, kEntrySize = 46,
                 kLocalHeaderSize = 30, kLongestComment = 0xFFFF;
constexpr uint16_t kStored = 0, kDeflated = 8, kIsEncrypted = 1, kZip64Field = 1;
constexpr uint64_t kGreatestRatio = 1032;  // of deflate

// Where the list of members is.
Extent find_directory(const ByteSource& archive) {
  const uint64_t tail_size = std::min(archive.size(), kLocatorSize + kEndSize + kLongestComment);
  const std::string bytes = read_extent(archive, {archive.size() - tail_size, tail_size});
  const std::string_view tail = bytes;
  const size_t end =
      tail_size < kEndSize ? tail.npos : tail.rfind("PK\x05\x06", tail_size - kEndSize);
  require(end != tail.npos, "it is not a zip archive, or is cut short");

  constexpr const char* kIsSplit = "it is one part of a split archive; join the parts first";
  if (end < kLocatorSize || !tail.substr(end - kLocatorSize).starts_with("PK\x06\x07")) {
    require(number_at<uint16_t>(tail, end + 4) == 0, kIsSplit);
    return {number_at<uint32_t>(tail, end + 16), number_at<uint32_t>(tail, end + 12)};
  }
  require(number_at<uint32_t>(tail, end - kLocatorSize + 16) <= 1, kIsSplit);
  const auto offset = number_at<uint64_t>(tail, end - kLocatorSize + 8);
  const std::string end64 = read_extent(archive, {offset, kEnd64Size});
  require(end64.starts_with("PK\x06\x06"), "its Zip64 record is damaged");
  return {number_at<uint64_t>(end64, 48), number_at<uint64_t>(end64, 40)};
}

// Those of its numbers that do not fit in 32 bits are in an extra field.
void read_large_numbers(std::string_view extra, Member& member) {
  while (extra.size() >= 4) {
    std::string_view field = extra.substr(4, number_at<uint16_t>(extra, 2));
    const bool is_zip64 = number_at<uint16_t>(extra, 0) == kZip64Field;
    extra.remove_prefix(4 + field.size());
    for (uint64_t* number : {&member.size, &member.stored_size, &member.header}) {
      if (!is_zip64 || *number != UINT32_MAX || field.size() < 8) continue;
      *number = number_at<uint64_t>(field, 0);
      field.remove_prefix(8);
    }
  }
}

std::string extract_checked(const ByteSource& file, const Member& member) {
  require((member.flags & kIsEncrypted) == 0, "it is encrypted");
  require(member.method == kStored || member.method == kDeflated,
          "it is packed with method {}, and only stored and deflated members can be read",
          member.method);
  check_limit(Limit::kRecordBytes, std::max(member.size, member.stored_size), "it");
  require(member.method == kStored ? member.size == member.stored_size
                                   : member.size / kGreatestRatio <= member.stored_size,
          "its {} bytes cannot hold the {} that it claims", member.stored_size, member.size);

  // The header's own size is known only once it is read, but is seldom more than this.
  const uint64_t likely = kLocalHeaderSize + member.name.size() + 256 + member.stored_size;
  const uint64_t rest = file.size() - std::min<uint64_t>(member.header, file.size());
  const FetchedParts parts(file, {{member.header, file.is_remote() ? std::min(likely, rest) : 0}},
                           Pool::for_this_thread());
  const Prefetched archive(file, parts);

  const std::string header = read_extent(archive, {member.header, kLocalHeaderSize});
  require(header.starts_with("PK\x03\x04"), "its header is damaged");
  const uint64_t offset = member.header + kLocalHeaderSize + number_at<uint16_t>(header, 26) +
                          number_at<uint16_t>(header, 28);
  std::string content = read_extent(archive, {offset, member.stored_size});
  if (member.method == kDeflated) {
    std::string inflated(member.size, '\0');
    inflate_exactly(content, inflated);
    content = std::move(inflated);
  }
  require(crc32_ieee(content) == member.checksum, "it is damaged: its checksum does not match");
  return content;
}

}  // namespace

std::vector<Member> list(const ByteSource& archive) {
  const Extent directory = find_directory(archive);
  require(directory.lies_within(archive.size()), "its list of members lies outside the file");
  ReadWindow window(archive);
  std::vector<Member> members;
  for (uint64_t offset = directory.offset; offset < directory.end();) {
    const std::string_view entry = window.view({offset, kEntrySize});
    require(entry.starts_with("PK\x01\x02"), "its list of members is damaged at byte {}", offset);
    Member member{.header = number_at<uint32_t>(entry, 42),
                  .stored_size = number_at<uint32_t>(entry, 20),
                  .size = number_at<uint32_t>(entry, 24),
                  .checksum = number_at<uint32_t>(entry, 16),
                  .method = number_at<uint16_t>(entry, 10),
                  .flags = number_at<uint16_t>(entry, 8)};
    const size_t name = number_at<uint16_t>(entry, 28), extra = number_at<uint16_t>(entry, 30),
                 comment = number_at<uint16_t>(entry, 32);
    const std::string_view rest = window.view({offset + kEntrySize, name + extra});
    member.name = rest.substr(0, name);
    std::ranges::replace(member.name, '\\', '/');  // as some of Windows' tools write them
    if (member.name.starts_with("./")) member.name.erase(0, 2);
    read_large_numbers(rest.substr(name), member);
    if (!member.name.starts_with("__MACOSX/")) members.push_back(std::move(member));
    offset += kEntrySize + name + extra + comment;
  }

  // Of members with one name, the last replaces the others.
  std::ranges::reverse(members);
  std::ranges::stable_sort(members, {}, &Member::name);
  const auto is_namesake = [](const Member& a, const Member& b) { return a.name == b.name; };
  members.erase(std::unique(members.begin(), members.end(), is_namesake), members.end());
  return members;
}

std::string extract(const ByteSource& archive, const Member& member) {
  try {
    return extract_checked(archive, member);
  } catch (const Error& error) {
    fail(error.kind(), "the member \"{}\": {}", member.name, error.what());
  }
}

std::string extract_array(const ByteSource& archive, const std::optional<std::string>& name) {
  constexpr std::string_view kEnding = ".npy";
  const std::vector<Member> members = list(archive);
  std::string names;
  for (const Member& member : members) {
    if (!member.name.ends_with(kEnding)) continue;
    const std::string array = member.name.substr(0, member.name.size() - kEnding.size());
    if (name ? array == *name : members.size() == 1) return extract(archive, member);
    names += fmt::format("{}\"{}\"", names.empty() ? "" : ", ", array);
  }
  require(!names.empty(), "it is a zip archive with no array in it");
  if (name) fail("it has no array \"{}\", but {:.400}", *name, names);
  fail("it holds {:.400}; choose one with `array`", names);
}

}  // namespace headrace::io::zip
