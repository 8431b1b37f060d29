// LZ4 on the GPU: a warp for each block. All its threads parse alike, and share the copying.
#include "kernels/arrays/lz4.h"
#include "kernels/common/byte_groups.cuh"
#include "kernels/common/task_grid.cuh"

namespace headrace::kernels {
namespace {

constexpr uint32_t kLz4Threads = 32;

struct Lz4WarpMover {
  __device__ void literals(uint32_t written, uint32_t read, uint32_t count) const {
    copy(out + written, in + read, count);
  }

  // Reads only what came before the match, so the threads meet just once.
  __device__ void match(uint32_t written, uint32_t distance, uint32_t count) const {
    __syncwarp();
    uint8_t* to = out + written;
    const uint8_t* from = to - distance;
    if (count <= distance) return copy(to, from, count);
    const uint32_t step = kLz4Threads % distance;
    for (uint32_t i = threadIdx.x, phase = i % distance; i < count; i += kLz4Threads) {
      to[i] = from[phase];
      phase += phase + step < distance ? step : step - distance;
    }
  }

  static __device__ void copy(uint8_t* to, const uint8_t* from, uint32_t count) {
    if (count <= 2 * kLz4Threads) {
      for (uint32_t i = threadIdx.x; i < count; i += kLz4Threads) to[i] = from[i];
      return;
    }
    const auto size = static_cast<int32_t>(count);
    for (int32_t offset = static_cast<int32_t>(threadIdx.x) * kGroupBytes - lead_of(to);
         offset < size; offset += kLz4Threads * kGroupBytes) {
      store_byte_group(to, offset, size, load_byte_group(from, offset, size));
    }
  }

  const uint8_t* in;
  uint8_t* out;
};

__global__ void __launch_bounds__(kLz4Threads) lz4_kernel(TaskGrid<Lz4Block> grid) {
  const Lz4Block block = grid.mine().task;
  const Lz4Outcome outcome = walk_lz4(block, Lz4WarpMover{block.in, block.out});
  if (outcome != Lz4Outcome::kFilled && threadIdx.x == 0) *block.damaged = 1;
}

}  // namespace

void inflate_lz4_batch(GpuQueue& gpu, std::span<const Lz4Block> blocks) {
  launch_tasks(gpu, lz4_kernel, blocks, kLz4Threads, [](const Lz4Block&) { return 1; });
}

}  // namespace headrace::kernels
