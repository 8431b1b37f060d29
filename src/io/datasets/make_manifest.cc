#include "io/datasets/make_manifest.h"

#include <map>
#include <utility>

#include "core/error.h"
#include "core/secrets.h"
#include "io/datasets/manifest.h"
#include "io/datasets/scanning.h"
#include "io/datasets/webdataset_selection.h"
#include "io/formats/recordio.h"
#include "io/formats/tar.h"
#include "io/formats/tfrecord.h"

namespace headrace::io {
namespace {

// The name of the reader for it.
std::string format_of(const ByteSource& content) {
  const std::string head = head_of(content, kTarBlock);
  if (recordio::begins_file(head)) return "mxnet";
  if (!begins_tar(head) && tfrecord::begins_file(head, content.size())) return "tfrecord";
  require(!head.starts_with("PAR1"),
          "a Parquet file has an index of its own, and needs no manifest");
  return "webdataset";  // whose parser can say most about a file that is none of them
}

// Returns the table.
std::string describe_shard(const ByteSource& content, std::string_view format, const Filter& filter,
                           ManifestShard& shard, ParseWarning& warning) {
  std::vector<ManifestRecord> records;
  std::map<std::string, size_t> numbers;
  const auto add = [&](Extent extent, const std::string& kind) {
    const auto [entry, is_new] = numbers.try_emplace(kind, numbers.size());
    if (is_new) shard.kinds.emplace_back(kind, 0);
    shard.kinds[entry->second].second++;
    records.push_back({extent, entry->second});
  };
  if (format == "webdataset") {
    webdataset::SampleFilter wanted(filter, content);
    webdataset::scan(content, warning, [&](std::span<const webdataset::Component> sample) {
      if (wanted.accepts(sample)) add(webdataset::extent_of(sample), webdataset::kind_of(sample));
    });
  } else {
    require(filter.empty(), "only tar shards can be filtered");
    for (const Extent& record :
         format == "mxnet" ? recordio::scan(content) : tfrecord::scan(content)) {
      add(record, "");
    }
  }
  return encode_manifest_table(records);
}

}  // namespace

NewManifest make_manifest(std::vector<std::string> paths, const std::vector<std::string>& names,
                          const std::string& filter_text) {
  const Filter filter(filter_text);
  const ShardFiles files(std::move(paths));
  for (const std::string& name : names) {
    require(!holds_secret(name), "\"{}\" has a password or a signature, which is never saved",
            name);
  }
  std::vector<ManifestShard> shards(files.size());
  std::vector<std::string> formats(files.size()), tables(files.size());
  scan_shards(files, [&](size_t i, const File& file, ParseWarning& warning) {
    const Compression compression = compression_of_shard(file);
    with_content(file, compression, [&](const ByteSource& content) {
      shards[i] = {names.at(i), file.size(),
                   compression == Compression::kNone ? 0 : content.size()};
      formats[i] = format_of(content);
      tables[i] = describe_shard(content, formats[i], filter, shards[i], warning);
    });
  });

  NewManifest made;
  for (size_t i = 0; i < files.size(); i++) {
    require(formats[i] == formats[0], "\"{}\" is for readers.{}, but \"{}\" is for readers.{}",
            files.path(0), formats[0], files.path(i), formats[i]);
    for (const auto& [kind, count] : shards[i].kinds) made.samples += count;
  }
  require(made.samples > 0, "the shards have no samples{}",
          filter.empty() ? "" : " that pass the filter");
  made.content = encode_manifest({formats[0], std::move(shards)}, tables);
  return made;
}

}  // namespace headrace::io
