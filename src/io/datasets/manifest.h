// Manifests, each of which describes a whole set of shards. docs/formats.md has the format.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/fs/byte_source.h"

namespace headrace::io {

struct ManifestRecord {
  Extent extent;
  size_t kind = 0;
};

struct ManifestShard {
  std::string path;
  uint64_t bytes = 0;
  uint64_t expanded_bytes = 0;  // 0 unless it is compressed

  // A sample's kind is its extensions, joined by slashes. Each comes with the number of such.
  std::vector<std::pair<std::string, int64_t>> kinds;

  Extent table;  // where in the manifest its records are listed
  uint32_t checksum = 0;
};

struct Manifest {
  std::string format;
  std::vector<ManifestShard> shards;
};

bool is_manifest_name(std::string_view path);

// Reads none of the tables.
Manifest read_manifest(const ByteSource& file);

// Throws unless they are the records that `shard` counts.
std::vector<ManifestRecord> read_manifest_table(const ByteSource& file, const ManifestShard& shard);

// The records must follow each other in their shard.
std::string encode_manifest_table(const std::vector<ManifestRecord>& records);

// With a table for each shard. It fills in their places and checksums.
std::string encode_manifest(Manifest manifest, const std::vector<std::string>& tables);

}  // namespace headrace::io
