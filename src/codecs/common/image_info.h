// What every image codec learns from a header, and what it is asked to decode.
#pragma once

#include <cstdint>

#include "codecs/common/bytes.h"
#include "codecs/common/orientation.h"
#include "core/dtype.h"
#include "core/image_types.h"

namespace headrace::codecs {

enum class ImageFormat { kJpeg, kPng, kBmp, kJpeg2000, kPnm, kTiff, kWebp, kGif, kAvif, kJpegXl };

struct ImageInfo {
  ImageFormat format = ImageFormat::kJpeg;
  int height = 0, width = 0;    // as stored
  int channels = 0;             // of ImageType::kAny
  DType dtype = DType::kUint8;  // uint16 if samples have more than 8 bits, or float32
  Orientation orientation;
  bool is_signed = false;  // the bits of `dtype` are stored in two's complement
  bool is_progressive_jpeg = false;
};

// Inside the image, and not empty.
struct Window {
  int y = 0, x = 0, height = 0, width = 0;
};

struct DecodeParams {
  ImageInfo info;
  Window window;
  ImageType type = ImageType::kRgb;
  bool fast_idct = false;       // libjpeg's less accurate transform; only the CPU has it
  DType dtype = DType::kUint8;  // white is its greatest value, or 1 if it is floating
  bool upright = false;         // applies the orientation; `window` is then in the result
  bool centred = false;         // gives a signed sample plus half its range, instead of its bits
};

int output_channels(const ImageInfo& info, ImageType type);

// For decoders: throws unless `params` suit an image of the size that they have found.
void check_window(const DecodeParams& params, int height, int width);

}  // namespace headrace::codecs
