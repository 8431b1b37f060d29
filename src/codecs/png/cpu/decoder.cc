#include "codecs/png/cpu/decoder.h"

#include <algorithm>
#include <cstring>

#include "codecs/png/chunks.h"
#include "codecs/png/cpu/inflater.h"
#include "codecs/png/cpu/row_writer.h"
#include "codecs/png/cpu/unfilter.h"
#include "core/pool.h"
#include "core/rounding.h"

namespace headrace::codecs::png_cpu {
namespace {

// Enough that ISA-L's copies of its window do not count, and little enough for the cache.
constexpr size_t kInflatedAtOnce = 384 << 10;

// Takes the filtered rows in order, from the image's first to the window's last.
template <class T>
class RowDecoder {
 public:
  RowDecoder(const png::Chunks& chunks, const DecodeParams& params, uint8_t* out)
      : writer_(chunks, params, out), top_(params.window.y) {
    const Window& window = params.window;
    band_.pitch = 1 + chunks.layout.row_bytes();
    band_.bytes = chunks.layout.bytes_of(window.x + window.width);
    band_.step = chunks.layout.filter_step();
    band_.out_pitch = round_up(band_.bytes + 2 * kBandSlack, 64);
    const size_t rows = 1 + std::min(kBandRows, window.y + window.height);
    memory_ = scratch<uint8_t>(rows * band_.out_pitch);
    std::memset(memory_.data(), 0, band_.out_pitch);
    band_.above = above();
    band_.out = above() + band_.out_pitch;
  }

  bool decode(const uint8_t* rows, int first_y, int count) {
    // Nothing before a row that does not look up matters to the rows after it.
    int first_needed = 0;
    for (int i = 0; i < count; ++i) {
      const uint8_t filter = rows[i * band_.pitch];
      if (filter > kPaeth) return false;
      if (filter <= kSub && first_y + i <= top_) first_needed = i;
    }
    for (int i = first_needed; i < count; i += band_.count) {
      band_.rows = rows + i * band_.pitch;
      band_.count = std::min(kBandRows, count - i);
      if (!unfilter(band_)) return false;
      for (int k = 0; k < band_.count; ++k) writer_.write(first_y + i + k, unfiltered(k));
      std::memcpy(above(), unfiltered(band_.count - 1), band_.bytes);
    }
    return true;
  }

 private:
  uint8_t* above() { return memory_.data() + kBandSlack; }
  const uint8_t* unfiltered(int row) const { return band_.out + row * band_.out_pitch; }

  RowWriter<T> writer_;
  int top_;
  Band band_{};
  Array<uint8_t> memory_;
};

template <class T>
bool decode(const png::Chunks& chunks, const DecodeParams& params, uint8_t* out) {
  const int end = params.window.y + params.window.height;
  const size_t pitch = 1 + chunks.layout.row_bytes();
  const int at_once = std::min<int>(end, kBandRows * (kInflatedAtOnce / (kBandRows * pitch) + 1));
  const Array<uint8_t> rows = scratch<uint8_t>(at_once * pitch + kBandSlack);

  Inflater inflater(chunks, end == chunks.layout.height);
  RowDecoder<T> decoder(chunks, params, out);
  for (int y = 0; y < end; y += at_once) {
    const int count = std::min(at_once, end - y);
    if (!inflater.read({rows.data(), count * pitch})) return false;
    if (!decoder.decode(rows.data(), y, count)) return false;
  }
  return inflater.finish();
}

}  // namespace

bool try_decode(Bytes file, const DecodeParams& params, uint8_t* out) {
  const std::optional<png::Chunks> chunks = png::read_chunks(file);
  if (!chunks || chunks->layout.interlaced) return false;
  check_window(params, chunks->layout.height, chunks->layout.width);
  if (params.dtype == DType::kUint8) return decode<uint8_t>(*chunks, params, out);
  return chunks->layout.bit_depth == 16 && decode<uint16_t>(*chunks, params, out);
}

}  // namespace headrace::codecs::png_cpu
