#include "io/datasets/webdataset.h"

#include <optional>
#include <utility>
#include <vector>

#include "core/ascii.h"
#include "io/formats/tar.h"

namespace headrace::io::webdataset {
namespace {

size_t start_of_last_part(std::string_view name) { return name.rfind('/') + 1; }

bool is_hidden(std::string_view name) {
  return name.substr(start_of_last_part(name)).starts_with('.');
}

std::optional<TarMember> next_visible(TarReader& reader) {
  std::optional<TarMember> member = reader.next();
  while (member && is_hidden(member->name)) member = reader.next();
  return member;
}

// Blanks and line ends would take an index apart. Names in it serve only for messages.
std::string as_word(std::string_view text) {
  std::string word;
  for (const uint8_t byte : text) {
    word += byte > ' ' ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return word.empty() ? "-" : word;
}

bool starts_with_component(Words words) {
  words.next();
  const std::optional<uint64_t> offset = parse_number<uint64_t>(words.next());
  return offset && *offset >= kTarBlock && *offset % kTarBlock == 0 &&
         parse_number<uint64_t>(words.next());
}

// "<extension> <offset> <size>", and from version 1.2 on "<name>", in which DALI leaves blanks.
Component read_component(Words& words, bool has_name) {
  Component component{.extension = std::string(words.next())};
  component.data = {words.next_number("a component's offset"),
                    words.next_number("a component's size")};
  if (!has_name) return component;
  component.name = words.next();
  require(!component.name.empty(), "a component's name is missing");
  while (!words.empty() && !starts_with_component(words)) {
    component.name.append(" ").append(words.next());
    require(!words.empty() || component.name.ends_with(component.extension),
            "cannot tell the components apart in \"{:.200}\"", component.name);
  }
  return component;
}

[[noreturn]] void fail_as_stale(Extent data, std::string_view extension) {
  fail(
      "it has no \".{}\" member of {} bytes at byte {}, so its index is stale or the archive is "
      "damaged; run wds2idx again, or leave out `index_paths`",
      extension, data.size, data.offset);
}

}  // namespace

void scan(const ByteSource& archive, ParseWarning& warning, const Visit& visit) {
  TarReader reader(archive, warning);
  std::vector<Component> sample;
  std::string key;
  while (std::optional<TarMember> member = next_visible(reader)) {
    const std::string_view name = member->name;
    const std::string_view stem = name.substr(0, name.find('.', start_of_last_part(name)));
    if (stem != key && !sample.empty()) {
      visit(sample);
      sample.clear();
    }
    key = stem;
    std::string extension(name.substr(std::min(stem.size() + 1, name.size())));
    sample.push_back({std::move(member->name), std::move(extension), member->data, member->start});
  }
  if (!sample.empty()) visit(sample);
}

std::vector<Component> sample_at(const ByteSource& archive, Extent extent) {
  std::vector<Component> found;
  int count = 0;
  try {
    ParseWarning no_end_marker;
    scan(SourcePart(archive, extent), no_end_marker, [&](std::span<const Component> sample) {
      found.assign(sample.begin(), sample.end());
      count++;
    });
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kFailure) throw;
    count = 0;
  }
  require(count == 1 && found.back().data.end() == extent.size,
          "it has no sample of {} bytes at byte {}, so its manifest is stale or the archive is "
          "damaged; run `headrace index` again",
          extent.size, extent.offset);
  for (Component& component : found) component.data.offset += extent.offset;
  return found;
}

std::string kind_of(std::span<const Component> sample) {
  std::string kind;
  for (const Component& component : sample) kind.append(component.extension).append("/");
  kind.pop_back();
  return kind;
}

void read_index(const IndexLines& index, const ByteSource& archive, ParseWarning& warning,
                const Visit& visit) {
  std::optional<uint64_t> announced;
  bool has_names = false;
  uint64_t count = 0;
  std::vector<Component> sample;
  Extent last;
  index([&](std::string_view line) {
    Words words(line);
    if (words.empty()) return;
    if (!announced) {
      const std::string_view version = words.next();
      has_names = version == "v1.2";
      require(has_names || version == "v1.1",
              "an index of wds2idx begins with v1.1 or v1.2, not with \"{:.40}\"", version);
      announced = words.next_number("the number of samples");
      return words.expect_end();
    }
    count++;
    sample.clear();
    while (!words.empty()) {
      Component component = read_component(words, has_names);
      if (!component.data.lies_within(archive.size()) ||
          (last.offset == 0 && !is_tar_member(archive, component.data, ""))) {
        fail_as_stale(component.data, component.extension);
      }
      if (component.data.offset > last.offset) last = component.data;
      if (!is_hidden(component.name)) sample.push_back(std::move(component));
    }
    if (!sample.empty()) visit(sample);
  });

  if (!announced) fail("its index is empty");
  require(count == *announced, "its index announces {} samples, but lists {}", *announced, count);
  if (count > 0 && !is_tar_member(archive, last, "")) fail_as_stale(last, "*");
  TarReader rest(archive, warning, last.end());
  if (const std::optional<TarMember> unlisted = next_visible(rest)) {
    warning.note("its index may be stale: it ends before \"{}\", which is not read",
                 unlisted->name);
  }
}

void check_indexed(const ByteSource& archive, Extent data, std::string_view extension) {
  if (!is_tar_member(archive, data, extension)) fail_as_stale(data, extension);
}

std::string make_index(const ByteSource& archive, ParseWarning& warning) {
  std::string lines;
  int64_t count = 0;
  scan(archive, warning, [&](std::span<const Component> sample) {
    for (const auto& [name, extension, data, start] : sample) {
      lines +=
          fmt::format("{} {} {} {} ", as_word(extension), data.offset, data.size, as_word(name));
    }
    lines.back() = '\n';
    count++;
  });
  return fmt::format("v1.2 {}\n{}", count, lines);
}

}  // namespace headrace::io::webdataset
