// `probe_image` and `decode_image` for JPEG files.
#pragma once

#include <cstdint>

#include "codecs/common/image_info.h"

namespace headrace::codecs {

ImageInfo probe_jpeg(Bytes file);

// Takes what our own decoders decline, and is the reference for their pixels.
void decode_with_libjpeg(Bytes file, const DecodeParams& params, uint8_t* out);

}  // namespace headrace::codecs
