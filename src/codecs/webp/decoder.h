// `probe_image` and `decode_image` for the first frame of WebP files, with libwebp.
#pragma once

#include <cstdint>

#include "codecs/common/image_info.h"

namespace headrace::codecs {

ImageInfo probe_webp(Bytes file);
void decode_webp(Bytes file, const DecodeParams& params, uint8_t* out);

}  // namespace headrace::codecs
