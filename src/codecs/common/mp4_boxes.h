// The outermost boxes of an MP4 or MOV file.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "codecs/common/file_bytes.h"

namespace headrace::codecs {

struct Mp4Box {
  bool is(std::string_view name) const { return file.has_text(offset + 4, name); }
  uint64_t room() const { return file.size() - offset; }

  const FileBytes& file;
  size_t offset;
  uint64_t size;  // as it claims, with its header
};

// Ends with the first box whose size is impossible, since cameras append data of their own.
template <class Visit>
void for_each_mp4_box(const FileBytes& file, const Visit& visit) {
  constexpr size_t kHeaderSize = 8;
  for (Mp4Box box{file, 0, 0}; box.room() >= kHeaderSize; box.offset += box.size) {
    box.size = file.number(box.offset, 4, std::endian::big);
    if (box.size == 1) box.size = file.number(box.offset + kHeaderSize, 8, std::endian::big);
    if (box.size == 0) box.size = box.room();
    visit(box);
    if (box.size < kHeaderSize || box.size > box.room()) break;
  }
}

}  // namespace headrace::codecs
