// What saving an RGB image as a 4:2:0 JPEG and loading it does, to libjpeg's bytes. Entropy
// coding loses nothing, and is left out.
#pragma once

#include <span>

#include "kernels/common/job.h"

namespace headrace::codecs {

constexpr int kLongestJpegSide = 65500;

struct JpegQuality {
  int quality;  // from 1 to 100
};

// The views are HWC.
void distort_as_jpeg(const kernels::Job<JpegQuality>& job);
void distort_as_jpeg_batch(GpuQueue& gpu, std::span<const kernels::Job<JpegQuality>> jobs);

}  // namespace headrace::codecs
