// Lists the values in an LMDB database. liblmdb maps the file and trusts it, so one that is cut
// short or damaged would end the process; this reads it and checks every step.
#pragma once

#include <vector>

#include "io/fs/byte_source.h"

namespace headrace::io::lmdb {

// The values of the main database, in the order of their keys. Takes data format 1, which is that
// of LMDB 0.9, as written on a 64-bit little-endian machine.
std::vector<Extent> scan(const ByteSource& file);

}  // namespace headrace::io::lmdb
