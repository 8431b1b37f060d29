// `probe_image` and `decode_image` for JPEG files.
#pragma once

#include <cstdint>

#include "codecs/image.h"

namespace headrace::codecs {

ImageInfo probe_jpeg(Bytes file);
void decode_jpeg(Bytes file, const DecodeParams& params, uint8_t* out);

// What `decode_jpeg` falls back on, and the reference for our own decoders' pixels.
void decode_with_libjpeg(Bytes file, const DecodeParams& params, uint8_t* out);

}  // namespace headrace::codecs
