#include "codecs/tiff/decoder.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>
#include <vector>

#include "codecs/common/samples.h"
#include "codecs/tiff/layout.h"
#include "core/pool.h"

namespace headrace::codecs {
namespace {

// Decodes the tiles or strips that the window touches.
template <class T>
class BlockDecoder {
 public:
  BlockDecoder(const TiffFile& file, const TiffLayout& layout, const DecodeParams& params,
               uint8_t* out)
      : file_(file),
        layout_(layout),
        window_(params.window),
        centred_(params.centred),
        writer_(params, layout.colors, layout.info.channels, out),
        plane_bytes_(layout.block_pitch * layout.block_height),
        block_(scratch<uint8_t>(plane_bytes_ * layout.planes)),
        pixels_(static_cast<size_t>(layout.block_width) * layout.samples) {
    if (layout.has_palette) {
      file.check(TIFFGetField(file.get(), TIFFTAG_COLORMAP, &palette_[0], &palette_[1],
                              &palette_[2]) != 0);
      // Old writers put 8-bit levels there. libtiff tells them in the same way.
      has_byte_palette_ = std::ranges::all_of(palette_, [&](const uint16_t* levels) {
        return *std::max_element(levels, levels + (size_t{1} << layout.bits)) <= UINT8_MAX;
      });
    }
  }

  void decode() {
    const int64_t height = layout_.block_height, width = layout_.block_width;
    const int64_t bottom = window_.y + window_.height, right = window_.x + window_.width;
    for (int64_t top = window_.y / height * height; top < bottom; top += height) {
      for (int64_t left = window_.x / width * width; left < right; left += width) {
        read_block(top, left);
        for (int64_t y = std::max<int64_t>(top, window_.y); y < std::min(top + height, bottom);
             ++y) {
          unpack_row(block_.data() + (y - top) * layout_.block_pitch);
          writer_.write(y, left, width, layout_.has_palette ? look_up() : normalize());
        }
      }
    }
  }

 private:
  void read_block(uint32_t top, uint32_t left) {
    TIFF* tiff = file_.get();
    const auto rows = std::min<uint32_t>(layout_.block_height, layout_.info.height - top);
    const auto size =
        static_cast<tmsize_t>(layout_.tiled ? plane_bytes_ : rows * layout_.block_pitch);
    for (int plane = 0; plane < layout_.planes; ++plane) {
      uint8_t* to = block_.data() + plane * plane_bytes_;
      const uint32_t block = layout_.tiled ? TIFFComputeTile(tiff, left, top, 0, plane)
                                           : TIFFComputeStrip(tiff, top, plane);
      // GDAL means "no data" by that, but a writer that was stopped leaves the same.
      require(TIFFGetStrileByteCount(tiff, block) > 0,
              "the TIFF has no data for tile or strip {}: it is sparse, which is not supported, or "
              "was left unfinished",
              block);
      const tmsize_t read =
          (layout_.tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff, block, to, size);
      file_.check(read == size);
    }
  }

  // libtiff has put whole words into the machine's byte order.
  void unpack(const uint8_t* packed, std::span<T> samples) const {
    if (layout_.bits == 8 * sizeof(T)) {
      std::memcpy(samples.data(), packed, samples.size_bytes());
    } else if constexpr (std::is_integral_v<T>) {
      unpack_samples(packed, layout_.bits, samples);
    }
  }

  void unpack_row(const uint8_t* packed) {
    const size_t planes = layout_.planes;
    if (planes == 1) return unpack(packed, pixels_);
    spare_.resize(layout_.block_width);
    for (size_t plane = 0; plane < planes; ++plane) {
      unpack(packed + plane * plane_bytes_, spare_);
      for (size_t x = 0; x < spare_.size(); ++x) pixels_[x * planes + plane] = spare_[x];
    }
  }

  const T* look_up() {
    spare_.resize(size_t{3} * layout_.block_width);
    T* rgb = spare_.data();
    for (size_t i = 0; i < pixels_.size(); i += layout_.samples) {
      const auto index = static_cast<size_t>(pixels_[i]);
      for (const uint16_t* levels : palette_) {
        *rgb++ = (levels[index] * (has_byte_palette_ ? 257 : 1)) >> (sizeof(T) == 1 ? 8 : 0);
      }
    }
    return spare_.data();
  }

  const T* normalize() {
    if constexpr (std::is_integral_v<T>) {
      stretch_samples<T>(pixels_, (1U << layout_.bits) - 1);
      if (centred_) {
        for (T& sample : pixels_) sample ^= kWhite<T> / 2 + 1;
      }
    }
    if (!layout_.zero_is_white && !layout_.premultiplied) return pixels_.data();
    const auto colors = static_cast<size_t>(layout_.colors);
    for (size_t i = 0; i < pixels_.size(); i += layout_.samples) {
      const std::span<T> color(&pixels_[i], colors);
      if (layout_.premultiplied) {
        const T alpha = pixels_[i + colors];
        for (T& value : color)
          value = alpha == 0 ? 0 : std::min(value * kWhite<T> / alpha, kWhite<T>);
      }
      if (layout_.zero_is_white) invert_samples(color);
    }
    return pixels_.data();
  }

  const TiffFile& file_;
  const TiffLayout& layout_;
  Window window_;
  bool centred_;
  WindowWriter<T> writer_;
  bool has_byte_palette_ = false;
  size_t plane_bytes_;
  Array<uint8_t> block_;
  std::vector<T> pixels_, spare_;
  std::array<uint16_t*, 3> palette_{};
};

void decode_as_rgba(const TiffFile& file, const DecodeParams& params, uint8_t* out) {
  const size_t height = params.info.height, width = params.info.width;
  const Array<uint32_t> pixels = scratch<uint32_t>(height * width);
  // Asking for the file's own orientation leaves the rows as they are stored.
  const auto orientation = file.tag<uint16_t>(TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
  file.check(TIFFReadRGBAImageOriented(file.get(), width, height, pixels.data(), orientation, 1) !=
             0);
  WindowWriter<uint8_t> writer(params, Colors::kRgb, 4, out);
  for (size_t y = 0; y < height; ++y) {
    writer.write(y, 0, width, reinterpret_cast<const uint8_t*>(pixels.data() + y * width));
  }
}

// So that a file is refused wherever the window lies.
void require_all_blocks(const TiffFile& file, const TiffLayout& layout, size_t file_size) {
  TIFF* tiff = file.get();
  const uint32_t count = layout.tiled ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
  for (uint32_t i = 0; i < count; ++i) {
    const uint64_t start = TIFFGetStrileOffset(tiff, i), size = TIFFGetStrileByteCount(tiff, i);
    require(start <= file_size && size <= file_size - start,
            "the TIFF is cut short: it has {} bytes, and pixel data of {} bytes at {}", file_size,
            size, start);
  }
}

}  // namespace

ImageInfo probe_tiff(Bytes file) { return read_tiff_layout(TiffFile(file), file.size()).info; }

void decode_tiff(Bytes file, const DecodeParams& params, uint8_t* out) {
  const TiffFile tiff(file);
  const TiffLayout layout = read_tiff_layout(tiff, file.size());
  check_window(params, layout.info.height, layout.info.width);
  require_all_blocks(tiff, layout, file.size());
  if (layout.needs_rgba) {
    decode_as_rgba(tiff, params, out);
  } else if (layout.info.dtype == DType::kUint8) {
    BlockDecoder<uint8_t>(tiff, layout, params, out).decode();
  } else if (layout.info.dtype == DType::kUint16) {
    BlockDecoder<uint16_t>(tiff, layout, params, out).decode();
  } else {
    BlockDecoder<float>(tiff, layout, params, out).decode();
  }
}

}  // namespace headrace::codecs
