// `probe_image` and `decode_image` for PBM, PGM and PPM files, as text or binary.
#pragma once

#include <cstdint>

#include "codecs/common/image_info.h"

namespace headrace::codecs {

ImageInfo probe_pnm(Bytes file);
void decode_pnm(Bytes file, const DecodeParams& params, uint8_t* out);

}  // namespace headrace::codecs
