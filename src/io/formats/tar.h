// Lists tar archives: V7, ustar, pax and GNU.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "io/formats/parse_warning.h"
#include "io/fs/byte_source.h"

namespace headrace::io {

constexpr uint64_t kTarBlock = 512;

struct TarMember {
  std::string name;
  Extent data;
  uint64_t start = 0;  // where the headers begin that come between the previous member and this one
};

class TarReader {
 public:
  // Begins at the first block at or after `offset`, which must be a header.
  TarReader(const ByteSource& archive, ParseWarning& warning, uint64_t offset = 0);

  // The next regular file, whose data is known to lie within the archive.
  std::optional<TarMember> next();

 private:
  std::optional<std::string_view> next_header();
  void check_after_end();

  ReadWindow window_;
  ParseWarning* warning_;
  uint64_t offset_;
};

// Whether the bytes begin with a header.
bool begins_tar(std::string_view head);

// Whether `data` is what the header before it describes, with a name that ends in `suffix`.
bool is_tar_member(const ByteSource& archive, Extent data, std::string_view suffix);

}  // namespace headrace::io
