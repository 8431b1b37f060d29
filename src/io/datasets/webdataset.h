// WebDataset: tar archives in which neighbours whose names differ only in extension are a sample.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "io/formats/index_text.h"
#include "io/formats/parse_warning.h"
#include "io/fs/byte_source.h"

namespace headrace::io::webdataset {

struct Component {
  std::string name;       // empty if it comes from an index of version 1.1
  std::string extension;  // all that follows the first dot of the name's last part
  Extent data;
  uint64_t start = 0;  // of its headers, unless it comes from an index
};

using Visit = std::function<void(std::span<const Component> sample)>;

void scan(const ByteSource& archive, ParseWarning& warning, const Visit& visit);

// All of a sample that was scanned, which is a tar archive by itself.
inline Extent extent_of(std::span<const Component> sample) {
  return {sample.front().start, sample.back().data.end() - sample.front().start};
}

// The sample at that extent, which a manifest gave. Throws if there is none.
std::vector<Component> sample_at(const ByteSource& archive, Extent extent);

// Its extensions in order, joined by slashes.
std::string kind_of(std::span<const Component> sample);

// Takes versions 1.1 and 1.2. Looks at only the first and last component in the archive, so call
// `check_indexed` for each one that is read.
void read_index(const IndexLines& index, const ByteSource& archive, ParseWarning& warning,
                const Visit& visit);

// Throws unless the archive has such a member.
void check_indexed(const ByteSource& archive, Extent data, std::string_view extension);

// In version 1.2.
std::string make_index(const ByteSource& archive, ParseWarning& warning);

}  // namespace headrace::io::webdataset
