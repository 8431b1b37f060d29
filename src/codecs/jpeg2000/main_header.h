// What a JPEG 2000 file's main header says about how small a part of it can be decoded.
#pragma once

#include "codecs/common/image_info.h"

namespace headrace::codecs {

struct MainHeader {
  bool packs_packet_headers = false;  // of all tiles, in one run
  int lossy_levels = 0;               // of the wavelet, or 0 if that is the lossless one
};

// For a file whose header OpenJPEG has accepted.
MainHeader read_main_header(Bytes file);

}  // namespace headrace::codecs
