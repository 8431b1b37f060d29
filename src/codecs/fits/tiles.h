// Checks what CFITSIO takes on trust in an image that is compressed in tiles. It would write past
// its buffers.
#pragma once

#include <cstdint>
#include <span>

#include "codecs/fits/library.h"

namespace headrace::codecs::cfitsio {

// For the current HDU. `data` runs from the end of its header to the end of the file.
void check_tiles(fitsfile* file, std::span<const uint8_t> data);

}  // namespace headrace::codecs::cfitsio
