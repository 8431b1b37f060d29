// Colour spaces and interpolation filters. The numbers are DALI's.
#pragma once

#include <cstdint>

namespace headrace {

enum class ImageType : int32_t { kRgb, kBgr, kGray, kYCbCr, kAny };

enum class Interpolation : int32_t { kNearest, kLinear, kCubic, kLanczos3, kTriangular, kGaussian };

}  // namespace headrace
