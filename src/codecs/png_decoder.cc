#include "codecs/png_decoder.h"

#include <png.h>

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>
#include <cstring>
#include <memory>
#include <new>

#include "codecs/color_rows.h"
#include "core/error.h"

namespace headrace::codecs {
namespace {

constexpr uint64_t kBestDeflateRatio = 1032;

// Owns libpng's state, and turns its errors into exceptions.
class PngReader {
 public:
  explicit PngReader(Bytes file)
      : rest_(file),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error, on_warning)),
        info_(png_create_info_struct(png_)) {
    if (info_ == nullptr) {
      png_destroy_read_struct(&png_, nullptr, nullptr);
      throw std::bad_alloc();
    }
    png_set_read_fn(png_, this, on_read);
  }
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;

  ImageInfo read_header() {
    const size_t file_size = rest_.size();
    guarded([&] {
      // Notes and colour profiles change no pixel here, and can be large once inflated.
      png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
      png_read_info(png_, info_);
    });
    const int type = png_get_color_type(png_, info_);
    const ImageInfo info{.format = ImageFormat::kPng,
                         .height = static_cast<int>(png_get_image_height(png_, info_)),
                         .width = static_cast<int>(png_get_image_width(png_, info_)),
                         .channels = type == PNG_COLOR_TYPE_RGBA          ? 4
                                     : (type & PNG_COLOR_MASK_COLOR) != 0 ? 3
                                                                          : 1};
    require(png_get_rowbytes(png_, info_) * info.height <= kBestDeflateRatio * file_size,
            "the PNG claims a size of {}x{}, which its {} bytes cannot hold: it is damaged or cut "
            "short",
            info.width, info.height, file_size);
    return info;
  }

  // Asks for 8-bit gray, RGB or RGBA. Returns the number of passes over the rows.
  int start(int channels) {
    int passes = 1;
    guarded([&] {
      png_set_expand(png_);
      png_set_strip_16(png_);
      if (channels != 4) png_set_strip_alpha(png_);
      if (channels != 1) png_set_gray_to_rgb(png_);
      passes = png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
    });
    return passes;
  }

  // A null `row` is decoded and dropped.
  void read_row(uint8_t* row) {
    guarded([&] { png_read_row(png_, row, nullptr); });
  }

 private:
  // libpng leaves `calls` by longjmp, so nothing in there may need a destructor.
  template <class Calls>
  void guarded(const Calls& calls) {
    if (setjmp(png_jmpbuf(png_)) != 0) {
      require(!cut_short_, "the PNG is cut short");
      fail("the PNG is damaged: {}", message_.data());
    }
    calls();
  }

  static void on_read(png_structp png, png_bytep out, size_t count) {
    auto& reader = *static_cast<PngReader*>(png_get_io_ptr(png));
    reader.cut_short_ = count > reader.rest_.size();
    if (reader.cut_short_) png_longjmp(png, 1);
    std::copy_n(reader.rest_.data(), count, out);
    reader.rest_ = reader.rest_.subspan(count);
  }

  static void on_error(png_structp png, png_const_charp message) {
    auto& copy = static_cast<PngReader*>(png_get_error_ptr(png))->message_;
    std::snprintf(copy.data(), copy.size(), "%s", message);
    png_longjmp(png, 1);
  }

  static void on_warning(png_structp /*png*/, png_const_charp /*message*/) {}

  Bytes rest_;
  bool cut_short_ = false;
  std::array<char, 200> message_{};
  png_structp png_;
  png_infop info_;
};

}  // namespace

ImageInfo probe_png(Bytes file) { return PngReader(file).read_header(); }

void decode_png(Bytes file, const DecodeParams& params, uint8_t* out) {
  PngReader reader(file);
  const ImageInfo info = reader.read_header();
  check_window(params, info.height, info.width);
  const Window& window = params.window;

  const size_t out_channels = output_channels(info, params.type);
  const size_t channels = std::max<size_t>(out_channels, info.channels == 1 ? 1 : 3);
  const int passes = reader.start(static_cast<int>(channels));

  // Each pass of an interlaced picture adds to the rows of the passes before.
  const size_t row_bytes = channels * info.width, pitch = passes > 1 ? row_bytes : 0;
  const auto rows =
      std::make_unique_for_overwrite<uint8_t[]>(row_bytes + pitch * (window.height - 1));

  // The rows below the window are read too: checksums come after the data that they cover.
  for (int pass = 1; pass <= passes; ++pass) {
    for (int y = -window.y; y < info.height - window.y; ++y) {
      uint8_t* row = y >= 0 && y < window.height ? &rows[y * pitch] : nullptr;
      reader.read_row(row);
      if (row == nullptr || pass < passes) continue;
      const uint8_t* from = row + channels * window.x;
      uint8_t* to = out + out_channels * window.width * y;
      if (channels == 3) {
        convert_rgb_row(from, window.width, params.type, to);
      } else {
        std::memcpy(to, from, channels * window.width);
      }
    }
  }
}

}  // namespace headrace::codecs
