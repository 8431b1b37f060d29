#include "codecs/jpeg/gpu/kernels.h"
#include "codecs/jpeg/gpu/pixels.h"

namespace headrace::codecs::jpeg_gpu {
namespace {

// Few, so that setting a row up is paid for by many groups, and few threads idle at its end.
constexpr int kThreadsPerRow = 8;

__global__ void __launch_bounds__(kThreadsPerRow* kRowsPerTile)
    write_row_tiles(const Job* jobs, const Tile* tiles) {
  const Tile tile = tiles[blockIdx.x];
  const Job& job = jobs[tile.job];
  const int row = tile.first + threadIdx.x / kThreadsPerRow;
  const bool failed = *job.failed != 0;
  if (tile.first == 0 && threadIdx.x == 0) *job.verdict = failed;
  if (failed || row >= job.plan.window.height) return;

  RowWriter(job, row).write(threadIdx.x % kThreadsPerRow, kThreadsPerRow);
}

}  // namespace

void write_pixels(Jobs jobs, Tiles row_tiles, gpu::Stream stream) {
  constexpr int kThreads = kThreadsPerRow * kRowsPerTile;
  write_row_tiles<<<row_tiles.size(), kThreads, 0, stream>>>(jobs.data(), row_tiles.data());
}

}  // namespace headrace::codecs::jpeg_gpu
