#include "io/remote/responses.h"

#include <algorithm>
#include <utility>

#include "core/ascii.h"
#include "core/error.h"
#include "io/formats/json.h"

namespace headrace::io {
namespace {

// The content of the next element of that name. `xml` is left at its end.
std::optional<std::string_view> take_element(std::string_view& xml, std::string_view name) {
  const size_t open = xml.find(fmt::format("<{}>", name));
  if (open == std::string_view::npos) return std::nullopt;
  xml.remove_prefix(open + name.size() + 2);
  const size_t close = xml.find(fmt::format("</{}>", name));
  require(close != std::string_view::npos, "<{}> is not closed", name);
  const std::string_view content = xml.substr(0, close);
  xml.remove_prefix(close);
  return content;
}

void append_utf8(std::string& text, uint32_t point) {
  const int more = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  const uint32_t lead = more == 0 ? 0 : 0xFF80 >> more;
  text += static_cast<char>(lead | point >> 6 * more);
  for (int i = more - 1; i >= 0; i--) text += static_cast<char>(0x80 | (point >> 6 * i & 0x3F));
}

uint32_t entity_value(std::string_view name) {
  static constexpr std::pair<std::string_view, char> kNamed[] = {
      {"amp", '&'}, {"lt", '<'}, {"gt", '>'}, {"quot", '"'}, {"apos", '\''}};
  for (const auto& [known, letter] : kNamed) {
    if (name == known) return letter;
  }
  require(name.starts_with('#'), "it has an unknown entity");
  const bool is_hex = name.starts_with("#x");
  name.remove_prefix(is_hex ? 2 : 1);
  const uint32_t point = parse_number<uint32_t>(name, is_hex ? 16 : 10).value_or(UINT32_MAX);
  require(point <= 0x10FFFF, "it has a bad entity");
  return point;
}

// Empty if there is no such element.
std::string element_text(std::string_view xml, std::string_view name) {
  std::string_view rest = take_element(xml, name).value_or("");
  std::string text;
  for (size_t start; (start = rest.find('&')) != std::string_view::npos;) {
    const size_t end = rest.find(';', start);
    require(end != std::string_view::npos, "it has a bad entity");
    text += rest.substr(0, start);
    append_utf8(text, entity_value(rest.substr(start + 1, end - start - 1)));
    rest.remove_prefix(end + 1);
  }
  return text.append(rest);
}

}  // namespace

std::optional<ContentRange> parse_content_range(std::string_view header) {
  constexpr std::string_view kUnit = "bytes ";
  const size_t dash = header.find('-'), slash = header.find('/');
  if (!header.starts_with(kUnit) || slash == header.npos || dash > slash) return std::nullopt;
  const auto first = parse_number<uint64_t>(header.substr(kUnit.size(), dash - kUnit.size())),
             last = parse_number<uint64_t>(header.substr(dash + 1, slash - dash - 1)),
             total = parse_number<uint64_t>(header.substr(slash + 1));
  if (!first || !last || !total || *first > *last || *last >= *total) return std::nullopt;
  return ContentRange{{*first, *last - *first + 1}, *total};
}

std::string_view next_link(std::string_view header) {
  const size_t mark = header.find("rel=\"next\"");
  const size_t close = header.rfind('>', mark), open = header.rfind('<', close);
  if (mark == header.npos || close == header.npos || open == header.npos) return {};
  return header.substr(open + 1, close - open - 1);
}

ListingPage parse_bucket_listing(std::string_view xml) {
  require(xml.find("</ListBucketResult>") != std::string_view::npos,
          "it is not a bucket's listing");
  ListingPage page;
  const auto add_all = [&](std::string_view group, std::string_view field) {
    std::string_view rest = xml;
    while (const auto element = take_element(rest, group)) {
      std::string key = element_text(*element, field);
      const bool is_folder = key.ends_with('/');
      if (is_folder) key.pop_back();
      page.entries.push_back({std::move(key), is_folder ? EntryKind::kFolder : EntryKind::kFile});
    }
  };
  add_all("Contents", "Key");
  add_all("CommonPrefixes", "Prefix");
  if (element_text(xml, "IsTruncated") == "true") {
    page.next = element_text(xml, "NextContinuationToken");
    require(!page.next.empty(), "it is incomplete, and does not say how to go on");
  }
  return page;
}

std::string bucket_error_code(std::string_view xml) {
  constexpr std::string_view kOpen = "<Code>";
  const size_t open = xml.find(kOpen);
  if (open == std::string_view::npos) return "";
  xml = xml.substr(open + kOpen.size(), 64);
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  return {xml.begin(), std::ranges::find_if_not(xml, is_letter)};
}

std::vector<Entry> parse_hub_listing(std::string_view text) {
  std::vector<Entry> entries;
  const simdjson::padded_string padded(text);
  json::Parser parser;
  try {
    simdjson::ondemand::document document = parser.iterate(padded);
    for (auto element : document.get_array()) {
      Entry& entry = entries.emplace_back();
      json::for_each_member(element.get_object().value(), [&](auto key, json::Value& value) {
        if (key == "path") entry.name = json::string(value);
        if (key != "type") return;
        entry.kind = json::string(value) == "directory" ? EntryKind::kFolder : EntryKind::kFile;
      });
    }
  } catch (const simdjson::simdjson_error& error) {
    fail("invalid JSON ({})", error.what());
  }
  return entries;
}

}  // namespace headrace::io
