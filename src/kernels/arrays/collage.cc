#include "kernels/arrays/collage.h"

#include <algorithm>

#include "core/portable.h"
#include "kernels/arrays/pieces.h"

namespace headrace::kernels {
namespace {

// Returns the part of `box` that lies in `cover`, and adds the boxes that are left to `rest`.
// Outer axes are cut first, which keeps rows long.
Box take_overlap(Box box, const Box& cover, std::vector<Box>& rest) {
  Box overlap = box;
  for (int axis = 0; axis < box.start.rank(); axis++) {
    const int64_t end =
        std::min(box.start[axis] + box.extent[axis], cover.start[axis] + cover.extent[axis]);
    overlap.start[axis] = std::max(box.start[axis], cover.start[axis]);
    overlap.extent[axis] = std::max<int64_t>(end - overlap.start[axis], 0);
  }
  if (overlap.extent.volume() == 0) {
    rest.push_back(box);
    return overlap;
  }
  for (int axis = 0; axis < box.start.rank(); axis++) {
    const auto leave = [&](int64_t start, int64_t end) {
      if (start == end) return;
      Box& side = rest.emplace_back(box);
      side.start[axis] = start;
      side.extent[axis] = end - start;
    };
    leave(box.start[axis], overlap.start[axis]);
    leave(overlap.start[axis] + overlap.extent[axis], box.start[axis] + box.extent[axis]);
    box.start[axis] = overlap.start[axis];
    box.extent[axis] = overlap.extent[axis];
  }
  return overlap;
}

void add_collage(std::vector<BytePiece>& pieces, const View& out, const Collage& collage) {
  const View background{const_cast<uint8_t*>(collage.background.bytes.data()),
                        collage.background.shape, out.dtype};
  std::vector<Box> uncovered{{Shape::filled(out.rank(), 0), out.shape}}, rest;
  for (auto patch = collage.patches.rbegin(); patch != collage.patches.rend(); ++patch) {
    for (const Box& box : uncovered) {
      const Box seen = take_overlap(box, patch->box, rest);
      if (seen.extent.volume() == 0) continue;
      if (patch->source.dtype == DType::kNone) {
        add_fill(pieces, out, seen, background);
        continue;
      }
      Shape origin = patch->origin;
      for (int axis = 0; axis < out.rank(); axis++) {
        origin[axis] += seen.start[axis] - patch->box.start[axis];
      }
      add_copy(pieces, out, seen, patch->source, origin);
    }
    uncovered.swap(rest);
    rest.clear();
  }
  for (const Box& box : uncovered) add_fill(pieces, out, box, background);
}

}  // namespace

void assemble(const Job<Collage>& job) {
  std::vector<BytePiece> pieces;
  add_collage(pieces, job.out, job.params);
  for (const BytePiece& piece : pieces) write_piece(piece);
}

void assemble_batch(GpuQueue& gpu, std::span<const Job<Collage>> jobs) {
  std::vector<BytePiece> pieces;
  for (const Job<Collage>& job : jobs) add_collage(pieces, job.out, job.params);
  HEADRACE_IF_CUDA(write_pieces_batch)(gpu, pieces);
}

}  // namespace headrace::kernels
