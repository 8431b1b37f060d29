// Checks what CFITSIO takes on trust in a header. It would divide by zero, read past the end of the
// file, or go on with numbers that it has failed to read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace headrace::codecs::cfitsio {

constexpr size_t kBlockBytes = 2880;
constexpr int64_t kMostInTile = 1 << 27;  // CFITSIO counts a tile's bytes in an int

// Call it before CFITSIO reads a header, even only to pass over it. `bytes` run from there to the
// end of the file.
void check_header(std::span<const uint8_t> bytes);

}  // namespace headrace::codecs::cfitsio
