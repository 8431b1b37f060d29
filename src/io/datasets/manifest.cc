#include "io/datasets/manifest.h"

#include <zlib.h>
#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>

#include <algorithm>
#include <new>

#include "core/limits.h"
#include "io/formats/checksums.h"
#include "io/formats/compression.h"
#include "io/formats/json.h"
#include "io/fs/url.h"

namespace headrace::io {
namespace {

constexpr std::string_view kManifestMagic = "HEADRACE-MANIFEST\n";
constexpr int64_t kManifestVersion = 1;
constexpr size_t kManifestFooterSize = 8 + 4;

// Far beyond any data set, and far below where sums would overflow.
constexpr int64_t kMostSamples = int64_t{1} << 32, kMostBytes = int64_t{1} << 50;

int64_t number_up_to(json::Value& value, int64_t most) {
  const int64_t number = json::integer(value);
  require(number >= 0 && number <= most, "expected a number from 0 to {}, got {}", most, number);
  return number;
}

ManifestShard shard_in(json::Value& entry) {
  ManifestShard shard;
  json::for_each_member(entry.get_object().value(), [&](std::string_view key, json::Value& value) {
    if (key == "path") shard.path = json::string(value);
    if (key == "bytes") shard.bytes = number_up_to(value, kMostBytes);
    if (key == "expanded_bytes") shard.expanded_bytes = number_up_to(value, kMostBytes);
    if (key == "table_offset") shard.table.offset = number_up_to(value, kMostBytes);
    if (key == "table_bytes") shard.table.size = number_up_to(value, kMostBytes);
    if (key == "table_crc") shard.checksum = number_up_to(value, UINT32_MAX);
    if (key != "samples") return;
    json::for_each_member(value.get_object().value(), [&](std::string_view kind, json::Value& n) {
      shard.kinds.emplace_back(kind, number_up_to(n, kMostSamples));
    });
  });
  require(!shard.path.empty(), "a shard has no path");
  return shard;
}

std::string json_string(std::string_view text) {
  require(text.empty() || simdjson::validate_utf8(text), "the name \"{}\" is not UTF-8", text);
  std::string result = "\"";
  for (const uint8_t byte : text) {
    const bool is_plain = byte >= ' ' && byte != '"' && byte != '\\';
    result += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("\\u{:04x}", byte);
  }
  return result + '"';
}

std::string json_of(const ManifestShard& shard) {
  std::string kinds;
  for (const auto& [kind, count] : shard.kinds) {
    kinds += fmt::format("{}{}: {}", kinds.empty() ? "" : ", ", json_string(kind), count);
  }
  return fmt::format(R"({{"path": {}, "bytes": {}, "expanded_bytes": {}, "samples": {{{}}}, )"
                     R"("table_offset": {}, "table_bytes": {}, "table_crc": {}}})",
                     json_string(shard.path), shard.bytes, shard.expanded_bytes, kinds,
                     shard.table.offset, shard.table.size, shard.checksum);
}

}  // namespace

bool is_manifest_name(std::string_view path) { return before_query(path).ends_with(".manifest"); }

Manifest read_manifest(const ByteSource& file) {
  require(head_of(file, kManifestMagic.size()) == kManifestMagic,
          "it is not a manifest that `headrace index` wrote");
  constexpr const char* kIsDamaged = "the manifest is cut short or damaged";
  require(file.size() >= kManifestMagic.size() + kManifestFooterSize, kIsDamaged);
  const uint64_t end = file.size() - kManifestFooterSize;
  const std::string footer = read_extent(file, {end, kManifestFooterSize});
  const auto size = number_at<uint64_t>(footer, 0);
  require(size <= end, kIsDamaged);
  check_limit(Limit::kRecordBytes, size, "its list of shards");
  simdjson::padded_string text(size);
  if (text.data() == nullptr) throw std::bad_alloc();
  file.read(end - size, {text.data(), size});
  require(crc32_ieee(text) == number_at<uint32_t>(footer, 8), kIsDamaged);

  Manifest manifest;
  json::Parser parser;
  json::for_each_member(parser, text, [&](std::string_view key, json::Value& value) {
    if (key == "version") {
      require(json::integer(value) <= kManifestVersion,
              "the manifest is from a newer Headrace; upgrade to read it");
    }
    if (key == "format") manifest.format = json::string(value);
    if (key != "shards") return;
    json::for_each_element(value,
                           [&](json::Value one) { manifest.shards.push_back(shard_in(one)); });
  });
  return manifest;
}

std::vector<ManifestRecord> read_manifest_table(const ByteSource& file,
                                                const ManifestShard& shard) {
  const auto check = [&](bool holds) {
    require(holds, "its list of the samples in \"{}\" is damaged", shard.path);
  };
  const std::string packed = read_extent(file, shard.table);
  check(crc32_ieee(packed) == shard.checksum);
  const std::string table = read_all(*decompress(MemorySource(packed), Compression::kZlib));

  std::vector<ManifestRecord> records;
  std::vector<int64_t> counts(shard.kinds.size());
  const char *next = table.data(), *const end = next + table.size();
  try {
    for (uint64_t offset = 0; next != end; offset = records.back().extent.end()) {
      offset += protozero::decode_varint(&next, end);
      const uint64_t size = protozero::decode_varint(&next, end);
      const uint64_t kind = protozero::decode_varint(&next, end);
      check(kind < counts.size() && ++counts[kind] <= shard.kinds[kind].second);
      records.push_back({{offset, size}, kind});
      check(records.back().extent.lies_within(std::max(shard.bytes, shard.expanded_bytes)));
    }
  } catch (const protozero::exception&) {
    check(false);
  }
  for (size_t kind = 0; kind < counts.size(); kind++)
    check(counts[kind] == shard.kinds[kind].second);
  return records;
}

std::string encode_manifest_table(const std::vector<ManifestRecord>& records) {
  std::string table;
  uint64_t offset = 0;
  for (const auto& [extent, kind] : records) {
    for (const uint64_t number : {extent.offset - offset, extent.size, kind}) {
      protozero::add_varint_to_buffer(&table, number);
    }
    offset = extent.end();
  }
  uLongf size = compressBound(table.size());
  std::string packed(size, '\0');
  if (compress(reinterpret_cast<Bytef*>(packed.data()), &size,
               reinterpret_cast<const Bytef*>(table.data()), table.size()) != Z_OK) {
    throw std::bad_alloc();
  }
  return packed.substr(0, size);
}

std::string encode_manifest(Manifest manifest, const std::vector<std::string>& tables) {
  std::string file(kManifestMagic);
  std::string text = fmt::format(R"({{"version": {}, "format": {}, "shards": [)", kManifestVersion,
                                 json_string(manifest.format));
  for (size_t i = 0; i < tables.size(); i++) {
    ManifestShard& shard = manifest.shards[i];
    shard.table = {file.size(), tables[i].size()};
    shard.checksum = crc32_ieee(tables[i]);
    file += tables[i];
    text.append(i == 0 ? "\n" : ",\n").append(json_of(shard));
  }
  text += "\n]}\n";
  file += text;
  append_number<uint64_t>(file, text.size());
  append_number(file, crc32_ieee(text));
  return file;
}

}  // namespace headrace::io
