// The tags that programs put before, after and between audio files, whatever their format.
#pragma once

#include <cstddef>

#include "codecs/common/file_bytes.h"

namespace headrace::codecs {

// The size of the ID3 or APE tag that starts at `at`, or 0 if none does.
size_t tag_size_at(const FileBytes& file, size_t at);

FileBytes without_leading_tags(FileBytes file);
FileBytes without_trailing_tags(FileBytes file);

}  // namespace headrace::codecs
