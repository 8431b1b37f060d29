// Rows of bytes to copy or to fill. Operators that only move data come down to these.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/common/job.h"

namespace headrace::kernels {

struct BytePiece {
  struct Loop {
    int64_t count = 1, to_stride = 0, from_stride = 0;
  };

  uint8_t* to = nullptr;
  const uint8_t* from = nullptr;
  int64_t row_bytes = 0;
  Loop rows, planes;

  // Nonzero for a fill. Each row then repeats this many bytes at `from`, which is host memory.
  int64_t period = 0;
};

// Adds the pieces that give `box` of `out` what `in` has from `origin` on.
void add_copy(std::vector<BytePiece>& pieces, const View& out, const Box& box, const View& in,
              const Shape& origin);

// The same for `values` on the host, which broadcast to all of `out` by NumPy's rule.
void add_fill(std::vector<BytePiece>& pieces, const View& out, const Box& box, const View& values);

void write_piece(const BytePiece& piece);

// The pieces are written in any order, so no two may overlap.
void write_pieces_batch(GpuQueue& gpu, std::span<const BytePiece> pieces);

}  // namespace headrace::kernels
