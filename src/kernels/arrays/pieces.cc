#include "kernels/arrays/pieces.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace headrace::kernels {
namespace {

// The loops around a row, innermost first.
class LoopNest {
 public:
  explicit LoopNest(const BytePiece& row) : row_(row) {}

  void wrap(BytePiece::Loop loop) {
    if (loop.count == 1) return;
    if (depth_ == 0 && lengthens_row(loop)) return;
    if (depth_ > 0) {
      BytePiece::Loop& inner = loops_[depth_ - 1];
      if (loop.to_stride == inner.count * inner.to_stride &&
          loop.from_stride == inner.count * inner.from_stride) {
        inner.count *= loop.count;
        return;
      }
    }
    loops_[depth_++] = loop;
  }

  void add_to(std::vector<BytePiece>& pieces) const { unroll(pieces, row_, depth_ - 1); }

 private:
  bool lengthens_row(const BytePiece::Loop& loop) {
    if (loop.to_stride != row_.row_bytes) return false;
    const bool repeats = row_.period != 0 && loop.from_stride == 0;
    const bool goes_on =
        loop.from_stride == row_.row_bytes && (row_.period == 0 || row_.period == row_.row_bytes);
    if (goes_on) row_.period *= loop.count;
    if (goes_on || repeats) row_.row_bytes *= loop.count;
    return goes_on || repeats;
  }

  // A piece holds two loops, and a fill only such as keep its pattern. Any other makes more pieces.
  void unroll(std::vector<BytePiece>& pieces, BytePiece piece, int level) const {
    if (level < 0) return pieces.push_back(piece);
    const BytePiece::Loop& loop = loops_[level];
    if (level < 2 && (piece.period == 0 || loop.from_stride == 0)) {
      (level == 0 ? piece.rows : piece.planes) = loop;
      return unroll(pieces, piece, level - 1);
    }
    for (int64_t i = 0; i < loop.count; i++) {
      unroll(pieces, piece, level - 1);
      piece.to += loop.to_stride;
      piece.from += loop.from_stride;
    }
  }

  BytePiece row_;
  std::array<BytePiece::Loop, kMaxRank> loops_;
  int depth_ = 0;
};

void add_box(std::vector<BytePiece>& pieces, const View& out, const Box& box, const void* from,
             const Shape& origin, const Shape& from_strides, bool fills) {
  if (box.extent.volume() == 0) return;
  const auto element = static_cast<int64_t>(size_of(out.dtype));
  const Shape strides = out.shape.strides();
  BytePiece row{.to = out.as<uint8_t>(),
                .from = static_cast<const uint8_t*>(from),
                .row_bytes = element,
                .period = fills ? element : 0};
  for (int axis = 0; axis < out.rank(); axis++) {
    row.to += box.start[axis] * strides[axis] * element;
    row.from += origin[axis] * from_strides[axis] * element;
  }
  LoopNest nest(row);
  for (int axis = out.rank() - 1; axis >= 0; axis--) {
    nest.wrap({box.extent[axis], strides[axis] * element, from_strides[axis] * element});
  }
  nest.add_to(pieces);
}

// Doubles the pattern until it is a good size to copy from the first-level cache.
void repeat_pattern(const BytePiece& piece) {
  constexpr int64_t kEnough = 8192;
  std::memcpy(piece.to, piece.from, piece.period);
  for (int64_t done = piece.period, size = done; done < piece.row_bytes;) {
    std::memcpy(piece.to + done, piece.to, std::min(size, piece.row_bytes - done));
    done += size;
    if (size < kEnough) size = done;
  }
}

template <class Write>
void for_each_row(const BytePiece& piece, Write write) {
  for (int64_t z = 0; z < piece.planes.count; z++) {
    uint8_t* to = piece.to + z * piece.planes.to_stride;
    const uint8_t* from = piece.from + z * piece.planes.from_stride;
    for (int64_t y = 0; y < piece.rows.count; y++) {
      write(to + y * piece.rows.to_stride, from + y * piece.rows.from_stride);
    }
  }
}

}  // namespace

void add_copy(std::vector<BytePiece>& pieces, const View& out, const Box& box, const View& in,
              const Shape& origin) {
  add_box(pieces, out, box, in.data, origin, in.shape.strides(), false);
}

void add_fill(std::vector<BytePiece>& pieces, const View& out, const Box& box, const View& values) {
  const Shape packed = values.shape.strides();
  Shape strides = Shape::filled(out.rank(), 0);
  for (int back = 1; back <= std::min(out.rank(), values.rank()); back++) {
    const int axis = values.rank() - back;
    if (values.shape[axis] != 1) strides[out.rank() - back] = packed[axis];
  }
  add_box(pieces, out, box, values.data, box.start, strides, true);
}

void write_piece(const BytePiece& piece) {
  const int64_t bytes = piece.row_bytes;
  if (bytes == 0) return;
  if (piece.period == 0) {
    for_each_row(piece, [=](uint8_t* to, const uint8_t* from) { std::memcpy(to, from, bytes); });
  } else if (std::equal(piece.from + 1, piece.from + piece.period, piece.from)) {
    for_each_row(piece, [=](uint8_t* to, const uint8_t* from) { std::memset(to, *from, bytes); });
  } else {
    repeat_pattern(piece);
    for_each_row(piece, [&](uint8_t* to, const uint8_t* /*from*/) {
      if (to != piece.to) std::memcpy(to, piece.to, bytes);
    });
  }
}

}  // namespace headrace::kernels
