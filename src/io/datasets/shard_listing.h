// What a shard holds, and how a reader finds that out.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/formats/parse_warning.h"
#include "io/fs/byte_source.h"

namespace headrace::io {

struct ShardListing {
  std::vector<Extent> records;  // each covers all that is read for it
  uint64_t fingerprint = 0;
  std::string details;  // the format's own; empty if the listing comes from a manifest

  // For records that are one run of bytes each.
  static ShardListing of(std::vector<Extent> records);
};

struct ShardFormat {
  // As manifests have it. Shards of a format without a name cannot be in a manifest or compressed.
  std::string name;

  // It must own all that it uses, since it may be called while the pipeline runs.
  std::function<ShardListing(size_t shard, const ByteSource&, ParseWarning&)> list;

  // All that a listing depends on besides its shard. Nothing if it comes from an index file.
  std::optional<std::string> variant = "";

  // Whether the reader takes a manifest's samples of that kind. By default it takes all.
  std::function<bool(std::string_view kind)> takes;

  bool is_filtered = false;
};

}  // namespace headrace::io
