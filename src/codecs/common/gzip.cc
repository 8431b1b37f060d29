#include "codecs/common/gzip.h"

#include <zlib.h>

#include <algorithm>
#include <memory>
#include <new>

#include "core/error.h"
#include "core/limits.h"

namespace headrace::codecs {

std::vector<uint8_t> gunzip(std::span<const uint8_t> file) {
  constexpr size_t kStep = size_t{1} << 20;
  constexpr int kGzipWindow = 16 + MAX_WBITS;
  z_stream stream{};
  if (inflateInit2(&stream, kGzipWindow) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> end(&stream, inflateEnd);

  std::vector<uint8_t> bytes;
  size_t size = 0;
  for (bool goes_on = true; goes_on;) {
    if (size == bytes.size()) bytes.resize(size + std::min(kStep, 4 * file.size() + 4096));
    stream.next_in = const_cast<uint8_t*>(file.data());
    stream.avail_in = std::min(file.size(), kStep);
    stream.next_out = bytes.data() + size;
    stream.avail_out = bytes.size() - size;
    const int result = inflate(&stream, Z_NO_FLUSH);
    require(result == Z_OK || result == Z_STREAM_END, "the gzip stream is {}",
            result == Z_BUF_ERROR ? "cut short" : "damaged");
    file = file.subspan(stream.next_in - file.data());
    size = stream.next_out - bytes.data();
    check_limit(Limit::kRecordBytes, size, "the uncompressed file");
    if (result == Z_STREAM_END) goes_on = is_gzip(file) && inflateReset(&stream) == Z_OK;
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace headrace::codecs
