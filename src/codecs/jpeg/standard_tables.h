// The Huffman tables that a JPEG implies by leaving its own out, as frames of a video do.
#pragma once

#include "codecs/common/image_info.h"

namespace headrace::codecs {

// In the form of JpegHeader's tables. Empty for slots other than 0 (luma) and 1 (chroma).
Bytes standard_dc_table(int slot);
Bytes standard_ac_table(int slot);

}  // namespace headrace::codecs
