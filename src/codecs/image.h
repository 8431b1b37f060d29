// Decodes images on the CPU. The content decides the format, never the file's name.
#pragma once

#include <cstdint>
#include <string_view>

#include "codecs/common/image_info.h"

namespace headrace::codecs {

// Reads only the header. Throws if this is no image that we decode, or if it claims a size that
// its bytes cannot hold or that is past a limit.
ImageInfo probe_image(Bytes file);

// Such as "JPEG".
std::string_view format_name(ImageFormat format);

// Whether an image missed a fast decoder.
struct Fallbacks {
  bool to_host = false;     // it was meant for the GPU
  bool to_library = false;  // our own JPEG decoder passed it on to libjpeg
};

// Writes the window as packed HWC: the same bytes as a crop of the whole image.
Fallbacks decode_image(Bytes file, const DecodeParams& params, uint8_t* out);

}  // namespace headrace::codecs
