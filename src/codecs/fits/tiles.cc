#include "codecs/fits/tiles.h"

#include <algorithm>
#include <cstdlib>

#include "codecs/common/bytes.h"
#include "codecs/common/gzip.h"
#include "codecs/fits/header.h"

namespace headrace::codecs::cfitsio {
namespace {

// Those at the far edges are cut.
int64_t pixels_in_tile(const FITSfile& header, int64_t tile) {
  int64_t pixels = 1;
  for (int axis = 0; axis < header.zndim; axis++) {
    const int64_t extent = header.znaxis[axis], size = header.tilesize[axis];
    const int64_t count = (extent - 1) / size + 1;
    pixels *= std::min(size, extent - tile % count * size);
    tile /= count;
  }
  return pixels;
}

// What a row of a column points to in the heap.
Bytes heap_array(fitsfile* file, Bytes data, int column, int64_t tile, size_t element_bytes) {
  require(column >= 1 && column <= file->Fptr->tfield, "the file is damaged: it lacks its tiles");
  LONGLONG count = 0, offset = 0;
  int status = 0;
  api().fits_read_descriptll(file, column, tile + 1, &count, &offset, &status);
  check(status, "its table of tiles cannot be read");
  if (count == 0) return {};
  const Bytes heap = data.subspan(std::min<size_t>(file->Fptr->heapstart, data.size()));
  const auto start = static_cast<size_t>(offset);
  require(
      start <= heap.size() && static_cast<size_t>(count) <= (heap.size() - start) / element_bytes,
      "the file is damaged or cut short: tile {} lies past its end", tile + 1);
  return heap.subspan(start, count * element_bytes);
}

bool is_valid_hcompress(Bytes tile, int64_t pixels) {
  constexpr size_t kPlanesAt = 22, kHeaderBytes = 25;
  if (tile.size() < kHeaderBytes) return false;
  const uint64_t rows = read_number(tile, 2, 4, std::endian::big);
  const uint64_t columns = read_number(tile, 6, 4, std::endian::big);
  return rows * columns == static_cast<uint64_t>(pixels) &&
         std::ranges::max(tile.subspan(kPlanesAt, 3)) <= 64;
}

// Its header is in words of 16 bits, and has the list's length in one of two forms.
bool is_valid_plio(Bytes tile) {
  const auto word = [&](size_t i) {
    return static_cast<int16_t>(read_number(tile, 2 * i, 2, std::endian::big));
  };
  const auto words = static_cast<int64_t>(tile.size() / 2);
  if (words >= 3 && word(2) > 0) return word(2) <= words;
  return words >= 5 && word(1) >= 0 && word(4) * 32768 + word(3) <= words;
}

// CFITSIO never ends on some damaged streams, and guesses the type from the size.
bool is_valid_gzip(Bytes tile, int64_t pixels, const FITSfile& header, bool is_quantized) {
  const auto size = static_cast<int64_t>(gunzip(tile).size());
  const int64_t bytes = is_quantized ? 4 : std::abs(header.zbitpix) / 8;
  return size == pixels * bytes || (header.zbitpix > 0 && size == pixels * 4);
}

bool is_valid_tile(fitsfile* file, Bytes data, int64_t index) {
  const FITSfile& header = *file->Fptr;
  const int64_t pixels = pixels_in_tile(header, index);
  const Bytes tile =
      heap_array(file, data, header.cn_compressed, index, header.compress_type == PLIO_1 ? 2 : 1);
  if (tile.empty() && header.cn_uncompressed > 0) {
    const size_t bytes = std::max(std::abs(header.zbitpix) / 8, 1);
    return heap_array(file, data, header.cn_uncompressed, index, bytes).size() == pixels * bytes;
  }
  if (tile.empty()) {
    return header.cn_gzip_data > 0 &&
           is_valid_gzip(heap_array(file, data, header.cn_gzip_data, index, 1), pixels, header,
                         false);
  }
  const bool is_quantized = header.zbitpix < 0 && header.cn_zscale != 0;
  if (header.compress_type == GZIP_1 || header.compress_type == GZIP_2) {
    return is_valid_gzip(tile, pixels, header, is_quantized);
  }
  if (header.zbitpix < 0 && !is_quantized) return false;  // the others hold only integers
  if (header.compress_type == HCOMPRESS_1) return is_valid_hcompress(tile, pixels);
  return header.compress_type != PLIO_1 || is_valid_plio(tile);
}

}  // namespace

void check_tiles(fitsfile* file, Bytes data) {
  const FITSfile& header = *file->Fptr;
  require(header.maxtilelen <= kMostInTile, "a tile has more than {} pixels", kMostInTile);
  for (int64_t tile = 0; tile < header.numrows; tile++) {
    require(is_valid_tile(file, data, tile), "the file is damaged: tile {} does not fit the header",
            tile + 1);
  }
}

}  // namespace headrace::codecs::cfitsio
