// MXNet's RecordIO files. A record is one or more parts, each with a magic word and a length, since
// the writer cuts it wherever its bytes would look like that word.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "io/formats/index_text.h"
#include "io/formats/parse_warning.h"
#include "io/fs/byte_source.h"

namespace headrace::io::recordio {

inline bool begins_file(std::string_view head) { return head.starts_with("\x0A\x23\xD7\xCE"); }

// A record's extent includes its framing, and reaches to the next record that is listed.
std::vector<Extent> scan(const ByteSource& file);

// The offsets in an index, which has a key and an offset on each line, in rising order.
std::vector<uint64_t> read_index(const IndexLines& index);

// The records at those rising offsets, which count from `base`. Looks at only the first and last.
std::vector<Extent> records_at(std::span<const uint64_t> offsets, uint64_t base,
                               const ByteSource& file, ParseWarning& warning);

class Record {
 public:
  Record(const ByteSource& file, uint64_t offset);

  // Without framing.
  uint64_t size() const { return size_; }
  void read(std::span<char> to) const;

  // Where the next record begins.
  uint64_t end() const;

 private:
  const ByteSource* file_;
  std::vector<Extent> parts_;
  uint64_t size_ = 0;
};

// What im2rec packs into a record.
struct LabelledImage {
  std::vector<float> labels;
  std::string_view image;
};
LabelledImage unpack_image(std::string_view record);

}  // namespace headrace::io::recordio
