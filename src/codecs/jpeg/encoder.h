// Writes JPEG files, for benchmarks that are given none.
#pragma once

#include <cstdint>
#include <vector>

namespace headrace::codecs {

// `pixels` are packed RGB. Each extent is from 1 to 65,500.
std::vector<uint8_t> encode_jpeg(const uint8_t* pixels, int height, int width, int quality);

}  // namespace headrace::codecs
