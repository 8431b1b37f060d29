// Both of our decoders take the same pictures, and work from the same plan.
#pragma once

#include "codecs/jpeg_gpu/huffman.h"
#include "codecs/jpeg_gpu/plan.h"

namespace headrace::codecs::jpeg_cpu {

using jpeg_gpu::Coding;
using jpeg_gpu::HuffmanCode;
using jpeg_gpu::kBlockSize;
using jpeg_gpu::kLongestCode;
using jpeg_gpu::kMostComponents;
using jpeg_gpu::Plan;
using jpeg_gpu::plan_picture;
using jpeg_gpu::Plane;
using jpeg_gpu::PlannedPicture;
using jpeg_gpu::ScanLayout;

constexpr uint32_t kMostBlocksPerMcu = 10;

inline uint32_t component_of(const ScanLayout& scan, uint32_t block_in_mcu) {
  return scan.block_components >> (2 * block_in_mcu) & 3;
}

inline uint32_t pair_of(const ScanLayout& scan, uint32_t block_in_mcu) {
  return scan.block_pairs >> (2 * block_in_mcu) & 3;
}

}  // namespace headrace::codecs::jpeg_cpu
