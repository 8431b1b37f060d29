// The inverse transform of a row of blocks, to the bytes of libjpeg's accurate integer one.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace headrace::codecs::jpeg_cpu {

constexpr int kMostBlocksPerVector = 4;

// The transform multiplies rows in pairs, so a block holds row r interleaved with row r + 4: by
// single columns for x86, which multiplies neighbouring lanes, and by fours for NEON's halves.
constexpr uint8_t place_in_block(int row, int column) {
#ifdef __aarch64__
  constexpr int kRun = 4;
#else
  constexpr int kRun = 1;
#endif
  return 16 * (row % 4) + 2 * kRun * (column / kRun) + kRun * (row / 4) + column % kRun;
}

// The place of each coefficient in the file's order, which runs up and down the diagonals in turn.
inline constexpr auto kZigzag = [] {
  std::array<uint8_t, 64> places{};
  size_t k = 0;
  for (int diagonal = 0; diagonal < 15; ++diagonal) {
    for (int along = std::max(0, diagonal - 7); along <= std::min(diagonal, 7); ++along) {
      const int row = diagonal % 2 == 0 ? diagonal - along : along;
      places[k++] = place_in_block(row, diagonal - row);
    }
  }
  return places;
}();

// Whether this CPU has the vectors that the transform and the colour conversion are written for.
bool cpu_is_suitable();

// Writes eight rows of samples. Block i starts at `coefficients + offsets[i]`, and the number of
// blocks is a multiple of kMostBlocksPerVector. False if one is larger than an image's can be,
// as libjpeg's arithmetic may then wrap.
bool transform_blocks(const int16_t* coefficients, std::span<const uint32_t> offsets,
                      const int16_t* quant, uint8_t* out, size_t pitch);

}  // namespace headrace::codecs::jpeg_cpu
