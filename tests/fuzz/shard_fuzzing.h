// What the fuzzers of shards and their indexes share.
#pragma once

#include <cstdlib>
#include <string_view>

#include "core/error.h"
#include "io/formats/index_text.h"
#include "io/formats/parse_warning.h"
#include "io/fs/byte_source.h"

namespace headrace::io {

// Input may be refused, but only with an Error.
template <class Work>
void unless_refused(Work work) {
  try {
    work();
  } catch (const Error&) {
    return;
  }
}

inline IndexLines lines_in(std::string_view text) {
  return [text](const auto& visit) {
    for (size_t start = 0; start < text.size();) {
      const std::string_view line = text.substr(start, text.find('\n', start) - start);
      visit(line);
      start += line.size() + 1;
    }
  };
}

// An input is the text of an index, a form feed, and a shard.
struct IndexedShard {
  explicit IndexedShard(std::string_view input)
      : index(input.substr(0, input.find('\f'))), bytes(input.substr(input.find('\f') + 1)) {}

  // Readers take memory for what a parser lists, so that must be there.
  std::string_view at(Extent extent) const {
    if (!extent.lies_within(bytes.size())) std::abort();
    return bytes.substr(extent.offset, extent.size);
  }

  std::string_view index, bytes;
  MemorySource source{bytes};
  ParseWarning warning;
};

}  // namespace headrace::io
