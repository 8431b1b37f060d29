// `probe_image` and `decode_image` for PNG files, with libpng.
#pragma once

#include <cstdint>

#include "codecs/common/image_info.h"

namespace headrace::codecs {

ImageInfo probe_png(Bytes file);
void decode_png(Bytes file, const DecodeParams& params, uint8_t* out);

}  // namespace headrace::codecs
