// `probe_image` and `decode_image` for Windows and OS/2 bitmaps.
#pragma once

#include <cstdint>

#include "codecs/common/image_info.h"

namespace headrace::codecs {

ImageInfo probe_bmp(Bytes file);
void decode_bmp(Bytes file, const DecodeParams& params, uint8_t* out);

}  // namespace headrace::codecs
