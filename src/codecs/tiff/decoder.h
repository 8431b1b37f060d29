// `probe_image` and `decode_image` for the first page of TIFF files, with libtiff.
#pragma once

#include <cstdint>

#include "codecs/common/image_info.h"

namespace headrace::codecs {

ImageInfo probe_tiff(Bytes file);
void decode_tiff(Bytes file, const DecodeParams& params, uint8_t* out);

}  // namespace headrace::codecs
