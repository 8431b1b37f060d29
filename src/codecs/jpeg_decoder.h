// `probe_image` and `decode_image` for JPEG files, with libjpeg-turbo.
#pragma once

#include <cstdint>

#include "codecs/image.h"

namespace headrace::codecs {

ImageInfo probe_jpeg(Bytes file);
void decode_jpeg(Bytes file, const DecodeParams& params, uint8_t* out);

}  // namespace headrace::codecs
