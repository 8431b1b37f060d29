// Checks what CFITSIO takes on trust in the header of an extension. It would divide by zero, or go
// on with numbers that it has failed to read.
#pragma once

#include <cstdint>
#include <span>

namespace headrace::codecs::cfitsio {

constexpr int64_t kMostInTile = 1 << 27;  // CFITSIO counts a tile's bytes in an int

// Call it before CFITSIO reads the header that `bytes` begin with, even only to pass over it.
void check_extension_header(std::span<const uint8_t> bytes);

}  // namespace headrace::codecs::cfitsio
