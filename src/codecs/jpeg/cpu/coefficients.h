// Reads the coefficients of chosen MCUs, given where each block starts.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "codecs/jpeg/cpu/plan.h"
#include "codecs/jpeg/cpu/value_tables.h"

namespace headrace::codecs::jpeg_cpu {

// Checks nothing: `index_blocks` has been the same way, and must have succeeded.
class CoefficientReader {
 public:
  CoefficientReader(const PlannedImage& image, const uint8_t* stream,
                    std::span<const uint32_t> starts, size_t expected_bits);

  // Fills `out` with whole MCUs, from one that comes after those of earlier calls.
  void read(uint32_t first_block, std::span<int16_t> out);

 private:
  void read_differences(uint32_t first_block, uint32_t end_block, int16_t* out) const;

  // A DC value is coded as its difference from the last, so even blocks that are left out count.
  void add_dc_of_skipped_blocks(uint32_t end_block);
  void resolve_dc(uint32_t end_block, int16_t* out);

  const PlannedImage& image_;
  const ScanLayout& scan_;
  const uint8_t* stream_;
  std::span<const uint32_t> starts_;
  std::unique_ptr<const ValueTables> tables_;

  uint32_t next_block_ = 0;
  std::array<uint32_t, kMostComponents> dc_{};  // before `next_block_`
};

}  // namespace headrace::codecs::jpeg_cpu
