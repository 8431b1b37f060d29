// Both of our decoders take the same images, and work from the same plan.
#pragma once

#include "codecs/jpeg/plan.h"

namespace headrace::codecs::jpeg_cpu {

using namespace jpeg;

inline uint32_t component_of(const ScanLayout& scan, uint32_t block_in_mcu) {
  return scan.block_components >> (2 * block_in_mcu) & 3;
}

inline uint32_t pair_of(const ScanLayout& scan, uint32_t block_in_mcu) {
  return scan.block_pairs >> (2 * block_in_mcu) & 3;
}

}  // namespace headrace::codecs::jpeg_cpu
