#include "codecs/jpeg/encoder.h"

#include <cstdio>
#include <cstdlib>
#include <memory>

#include <jpeglib.h>  // needs <cstdio> first

#include "core/error.h"

namespace headrace::codecs {

std::vector<uint8_t> encode_jpeg(const uint8_t* pixels, int height, int width, int quality) {
  require(height > 0 && width > 0 && height <= JPEG_MAX_DIMENSION && width <= JPEG_MAX_DIMENSION,
          "a JPEG file cannot hold a {}x{} image", height, width);
  jpeg_error_mgr errors{};
  jpeg_compress_struct state{.err = jpeg_std_error(&errors)};
  jpeg_create_compress(&state);
  unsigned char* file = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&state, &file, &size);
  state.image_height = height;
  state.image_width = width;
  state.input_components = 3;
  state.in_color_space = JCS_RGB;
  jpeg_set_defaults(&state);
  jpeg_set_quality(&state, quality, TRUE);

  jpeg_start_compress(&state, TRUE);
  for (size_t y = 0; y < state.image_height; y++) {
    auto* row = const_cast<uint8_t*>(pixels + y * width * 3);
    jpeg_write_scanlines(&state, &row, 1);
  }
  jpeg_finish_compress(&state);
  jpeg_destroy_compress(&state);
  const std::unique_ptr<unsigned char, void (*)(void*)> owner(file, std::free);
  return {file, file + size};
}

}  // namespace headrace::codecs
