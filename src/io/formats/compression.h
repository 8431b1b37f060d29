// Files that are compressed as a whole.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "io/fs/byte_source.h"

namespace headrace::io {

enum class Compression { kNone, kGzip, kZlib, kZstd };

// By a file's first bytes. Other formats may begin in the same way, so rule those out first.
Compression compression_of(std::string_view head);

// For a source that is not what was expected: throws if it begins as compressed files do.
void refuse_compressed(ReadWindow& window);

// All of `file`, decompressed, in memory. Streams may follow each other, as `cat` joins them.
// Throws if it is damaged, or expands past the limit on a record's size.
std::unique_ptr<ByteSource> decompress(const ByteSource& file, Compression compression);

// Throws unless `deflated`, which has no header, holds just as many bytes as `to`.
void inflate_exactly(std::string_view deflated, std::span<char> to);

}  // namespace headrace::io
