#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

#include "codecs/jpeg/gpu/kernels.h"
#include "codecs/jpeg/gpu/unstuff.h"

namespace headrace::codecs::jpeg_gpu {
namespace {

struct AddTallies {
  __device__ Tally operator()(Tally first, Tally second) const { return first + second; }
};

using TallyReduce = cub::BlockReduce<Tally, kGroupsPerTile>;
using TallyScan = cub::BlockScan<Tally, kGroupsPerTile, cub::BLOCK_SCAN_WARP_SCANS>;

// Writes `count` bytes to the stream from byte `first` on. The words at both ends are shared with
// other tiles.
__device__ void append(const Job& job, uint32_t first, const uint32_t* data, uint32_t count) {
  const uint32_t head = std::min(-first % 4, count), words = (count - head) / 4;
  for (uint32_t i = threadIdx.x; i < words; i += kGroupsPerTile) {
    job.stream[(first + head) / 4 + i] =
        reverse_bytes(shift_pair_right(data[i + 1], data[i], 8 * head));
  }
  const uint32_t i = threadIdx.x < head ? threadIdx.x : threadIdx.x + 4 * words;
  if (i < count) {
    reinterpret_cast<uint8_t*>(job.stream)[stream_address(first + i)] =
        reinterpret_cast<const uint8_t*>(data)[i];
  }
}

__global__ void __launch_bounds__(kGroupsPerTile)
    tally_tiles(const Job* jobs, const Tile* tiles, Tally* tallies) {
  __shared__ TallyReduce::TempStorage storage;
  const Tile tile = tiles[blockIdx.x];
  const ByteGroup group(jobs[tile.job], tile.first + threadIdx.x);
  const Tally total = TallyReduce(storage).Reduce(group.tally(), AddTallies());
  if (threadIdx.x == 0) tallies[blockIdx.x] = total;
}

__global__ void __launch_bounds__(kGroupsPerTile)
    compact_tiles(const Job* jobs, const Tile* tiles, const Tally* tallies) {
  __shared__ TallyReduce::TempStorage reduce_storage;
  __shared__ TallyScan::TempStorage scan_storage;
  __shared__ Tally tile_start;
  __shared__ uint32_t data[kGroupsPerTile * ByteGroup::kSize / 4 + 1];
  const Tile tile = tiles[blockIdx.x];
  const Job& job = jobs[tile.job];
  const ByteGroup group(job, tile.first + threadIdx.x);

  // A job's tiles are neighbours.
  Tally earlier{};
  for (uint32_t back = threadIdx.x; back < tile.first / kGroupsPerTile; back += kGroupsPerTile) {
    earlier = earlier + tallies[blockIdx.x - 1 - back];
  }
  earlier = TallyReduce(reduce_storage).Reduce(earlier, AddTallies());
  if (threadIdx.x == 0) tile_start = earlier;

  Tally before, total;
  TallyScan(scan_storage).ExclusiveScan(group.tally(), before, Tally{}, AddTallies(), total);
  group.copy_data(reinterpret_cast<uint8_t*>(data) + before.bytes);
  __syncthreads();

  const Tally start = tile_start;
  if (start.markers >= job.plan.scan.intervals_needed) return;
  if (!group.record_markers(job, start + before)) *job.failed = 1;
  append(job, start.bytes, data, total.bytes);
}

}  // namespace

void unstuff(Jobs jobs, Tiles group_tiles, Tally* tallies, gpu::Stream stream) {
  const size_t tiles = group_tiles.size();
  tally_tiles<<<tiles, kGroupsPerTile, 0, stream>>>(jobs.data(), group_tiles.data(), tallies);
  compact_tiles<<<tiles, kGroupsPerTile, 0, stream>>>(jobs.data(), group_tiles.data(), tallies);
}

}  // namespace headrace::codecs::jpeg_gpu
