// TFRecord files. A record is a 64-bit length, its checksum, the payload, and that one's checksum.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/formats/index_text.h"
#include "io/formats/parse_warning.h"
#include "io/fs/byte_source.h"

namespace headrace::io::tfrecord {

// Whether a file of `size` bytes that begins with `head` could be one.
bool begins_file(std::string_view head, uint64_t size);

// The extents are of whole records, as in an index.
std::vector<Extent> scan(const ByteSource& file);

// Looks at only the first and last record in the file; `payload_of` checks the others.
std::vector<Extent> read_index(const IndexLines& index, const ByteSource& file,
                               ParseWarning& warning);

std::string make_index(const ByteSource& file);

// Throws unless `record` is just one record, with the right checksums.
std::string_view payload_of(std::string_view record);

}  // namespace headrace::io::tfrecord
