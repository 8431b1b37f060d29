// `probe_image` and `decode_image` for JPEG 2000 files and bare codestreams, with OpenJPEG.
#pragma once

#include <cstdint>

#include "codecs/common/image_info.h"

namespace headrace::codecs {

ImageInfo probe_jpeg2000(Bytes file);
void decode_jpeg2000(Bytes file, const DecodeParams& params, uint8_t* out);

}  // namespace headrace::codecs
