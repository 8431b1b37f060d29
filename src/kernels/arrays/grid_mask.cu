// The grid mask on the GPU: a thread copies a group of bytes, and clears those of masked pixels.
#include <algorithm>
#include <vector>

#include "kernels/arrays/grid_mask.h"
#include "kernels/common/byte_groups.cuh"
#include "kernels/common/divisor.h"
#include "kernels/common/task_grid.cuh"

namespace headrace::kernels {
namespace {

struct GridMaskTask {
  const uint8_t* in;
  uint8_t* out;
  int32_t bytes;
  Divisor pixel, width;
  GridMaskParams grid;

  __host__ __device__ int64_t items() const { return count_groups(lead_of(out), bytes); }

  __device__ void operator()(int64_t item) const {
    const int32_t offset = static_cast<int32_t>(item) * kGroupBytes - lead_of(out);
    ByteGroup group = load_byte_group(in, offset, bytes);
    const uint32_t cleared = find_cleared(offset);
    HEADRACE_UNROLL
    for (int i = 0; i < 4; i++) {
      // The first product moves each of four bits to a byte of its own, and the second fills that.
      group.words[i] &= ~(((cleared >> 4 * i & 0xF) * 0x00204081 & 0x01010101) * 0xFF);
    }
    store_byte_group(out, offset, bytes, group);
  }

  // A bit for each byte of the group.
  __device__ uint32_t find_cleared(int32_t offset) const {
    const int skipped = offset < 0 ? -offset : 0;
    uint32_t row = offset + skipped, cleared = 0;
    int end = skipped - static_cast<int>(pixel.split(row));
    auto x = static_cast<float>(width.split(row)), y = static_cast<float>(row);
    const auto last_x = static_cast<float>(width.value - 1);
    for (int begin = skipped; begin < kGroupBytes; begin = end) {
      end = std::min<int>(end + pixel.value, int{kGroupBytes});
      if (grid.masks(grid.row_start(y), x)) cleared |= (1u << end) - (1u << begin);
      y += x == last_x ? 1 : 0;
      x = x == last_x ? 0 : x + 1;
    }
    return cleared;
  }
};

}  // namespace

void grid_mask_batch(GpuQueue& gpu, std::span<const Job<GridMaskParams>> jobs) {
  std::vector<GridMaskTask> tasks;
  for (const auto& [in, out, grid] : jobs) {
    const auto bytes = static_cast<int64_t>(in.bytes());
    if (bytes == 0) continue;
    require(bytes <= INT32_MAX - 2 * kGroupBytes,
            "on the GPU an image takes less than 2 GiB, not {} bytes", bytes);
    tasks.push_back({in.as<const uint8_t>(), out.as<uint8_t>(), static_cast<int32_t>(bytes),
                     Divisor::of(bytes / (in.shape[0] * in.shape[1])), Divisor::of(in.shape[1]),
                     grid});
  }
  launch_items<GridMaskTask>(gpu, tasks);
}

}  // namespace headrace::kernels
