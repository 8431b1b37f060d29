// Pieces on the GPU: one launch, with a thread for each group of each row.
#include <cstring>
#include <vector>

#include "kernels/arrays/pieces.h"
#include "kernels/common/byte_groups.cuh"
#include "kernels/common/divisor.h"
#include "kernels/common/task_grid.cuh"

namespace headrace::kernels {
namespace {

// Larger pieces are split, so that threads can count in 32 bits.
constexpr int64_t kMaxPieceExtent = 1 << 30;

// A staged pattern starts a group early, and goes on far enough that no load has to wrap around.
constexpr int kPatternExcess = kGroupBytes + 4;

struct PieceTask {
  uint8_t* to;
  const uint8_t* from;
  int64_t to_row, to_plane, from_row, from_plane;  // strides
  int32_t row_bytes;
  uint32_t count;
  Divisor groups, rows;
  Divisor period;  // its value is 0 for a copy

  __host__ __device__ int64_t items() const { return count; }

  __device__ void operator()(int64_t item) const {
    auto plane = static_cast<uint32_t>(item);
    const uint32_t group = groups.split(plane), row = rows.split(plane);
    uint8_t* run = to + plane * to_plane + row * to_row;
    const int32_t offset = static_cast<int32_t>(group * kGroupBytes) - lead_of(run);
    if (offset >= row_bytes) return;

    int32_t start = offset, size = row_bytes;
    if (period.value != 0) {
      uint32_t shifted = offset + kGroupBytes;
      start = period.split(shifted);
      size = period.value + kPatternExcess;
    }
    store_byte_group(run, offset, row_bytes,
                     load_byte_group(from + plane * from_plane + row * from_row, start, size));
  }
};

class PieceTasks {
 public:
  explicit PieceTasks(GpuQueue& gpu) : gpu_(gpu) {}

  void add(const BytePiece& piece) {
    if (piece.row_bytes == 0) return;
    if (piece.row_bytes > kMaxPieceExtent) return split_row(piece);
    const bool leads_vary = (piece.rows.to_stride | piece.planes.to_stride) % kGroupBytes != 0;
    const int64_t groups =
        count_groups(leads_vary ? kGroupBytes - 1 : lead_of(piece.to), piece.row_bytes);
    const int64_t count = groups * piece.rows.count * piece.planes.count;
    if (count > kMaxPieceExtent) {
      return split_loop(piece, piece.planes.count > 1 ? &BytePiece::planes : &BytePiece::rows);
    }
    const bool fills = piece.period != 0;
    tasks_.push_back({piece.to, fills ? stage_pattern(piece) : piece.from, piece.rows.to_stride,
                      piece.planes.to_stride, piece.rows.from_stride, piece.planes.from_stride,
                      static_cast<int32_t>(piece.row_bytes), static_cast<uint32_t>(count),
                      Divisor::of(groups), Divisor::of(piece.rows.count),
                      fills ? Divisor::of(piece.period) : Divisor{}});
  }

  void launch() const { launch_items<PieceTask>(gpu_, tasks_); }

 private:
  void split_row(BytePiece piece) {
    require(piece.period <= kMaxPieceExtent, "on the GPU, fill values may take at most 1 GiB");
    BytePiece rest = piece;
    piece.row_bytes = kMaxPieceExtent - (piece.period == 0 ? 0 : kMaxPieceExtent % piece.period);
    rest.row_bytes -= piece.row_bytes;
    rest.to += piece.row_bytes;
    if (piece.period == 0) rest.from += piece.row_bytes;
    add(piece);
    add(rest);
  }

  void split_loop(BytePiece piece, BytePiece::Loop BytePiece::*loop) {
    BytePiece rest = piece;
    const int64_t half = (piece.*loop).count /= 2;
    (rest.*loop).count -= half;
    rest.to += half * (rest.*loop).to_stride;
    rest.from += half * (rest.*loop).from_stride;
    add(piece);
    add(rest);
  }

  const uint8_t* stage_pattern(const BytePiece& piece) {
    const int64_t period = piece.period;
    if (piece.from == pattern_.data() && period == std::ssize(pattern_)) return staged_;
    const auto staged = gpu_.stage<uint8_t>(period + kPatternExcess);
    uint8_t* start = staged.host + kGroupBytes;
    std::memcpy(start, piece.from, period);
    for (int i = 1; i <= kGroupBytes; i++) start[-i] = start[period - i];
    for (int i = 0; i < kPatternExcess - kGroupBytes; i++) start[period + i] = start[i];
    pattern_ = std::span(piece.from, period);
    return staged_ = staged.device;
  }

  GpuQueue& gpu_;
  std::vector<PieceTask> tasks_;
  std::span<const uint8_t> pattern_;  // the last one, which is at `staged_`
  const uint8_t* staged_ = nullptr;
};

}  // namespace

void write_pieces_batch(GpuQueue& gpu, std::span<const BytePiece> pieces) {
  PieceTasks tasks(gpu);
  for (const BytePiece& piece : pieces) tasks.add(piece);
  tasks.launch();
}

}  // namespace headrace::kernels
