// Going through all shards of a data set, which may take long.
#pragma once

#include <cstddef>
#include <functional>

#include "io/datasets/shard_files.h"
#include "io/formats/compression.h"
#include "io/formats/parse_warning.h"

namespace headrace::io {

// Calls `scan` for each shard, on several threads. Shows its progress if it takes more than a
// moment, and passes on the first few warnings.
void scan_shards(const ShardFiles& files,
                 const std::function<void(size_t shard, const File&, ParseWarning&)>& scan);

// Of a file that is a tar archive or holds records, if it is not compressed.
Compression compression_of_shard(const ByteSource& file);

// Calls `use` with what the file holds. Only a few threads at a time hold a decompressed one.
void with_content(const ByteSource& file, Compression compression,
                  const std::function<void(const ByteSource&)>& use);

}  // namespace headrace::io
