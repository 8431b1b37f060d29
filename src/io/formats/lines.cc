#include "io/formats/lines.h"

#include <algorithm>
#include <cstdint>

#include "core/error.h"
#include "io/formats/text.h"
#include "io/fs/file_system.h"

namespace headrace::io {
namespace {

constexpr size_t kTextChunkSize = size_t{1} << 18;

std::string_view as_text(std::string_view line) {
  // Files that were joined have marks after the first line too.
  line.remove_prefix(byte_order_mark_size(line));
  require(line.find('\0') == std::string_view::npos,
          "found a zero byte, so this is compressed, binary or UTF-16; save it as UTF-8 text");
  return line;
}

// Passes on the lines that are known to be whole, and returns the number of bytes that they took.
template <class Visit>
size_t split_lines(std::string_view text, bool is_last, const Visit& visit) {
  // The LF that belongs to it may be in the next chunk.
  if (!is_last && text.ends_with('\r')) text.remove_suffix(1);

  size_t start = 0;
  for (size_t i = 0; i < text.size(); i++) {
    if (text[i] != '\n' && text[i] != '\r') continue;
    visit(text.substr(start, i - start));
    if (text.substr(i).starts_with("\r\n")) i++;
    start = i + 1;
  }
  if (is_last && start < text.size()) visit(text.substr(start));
  return is_last ? text.size() : start;
}

}  // namespace

void for_each_line(const std::string& path, const std::function<void(std::string_view)>& visit) {
  const auto file = open_file(path);
  std::string chunk;
  int64_t number = 1;
  for (size_t offset = 0; offset < file->size();) {
    chunk.resize(std::min(kTextChunkSize, file->size() - offset));
    file->read(offset, chunk);
    try {
      const bool is_last = offset + chunk.size() == file->size();
      const size_t taken = split_lines(chunk, is_last, [&](std::string_view line) {
        visit(as_text(line));
        number++;
      });
      require(taken > 0, "the line is longer than {} KB", kTextChunkSize / 1024);
      offset += taken;
    } catch (const Error& error) {
      fail(error.kind(), "\"{}\", line {}: {}", path, number, error.what());
    }
  }
}

}  // namespace headrace::io
