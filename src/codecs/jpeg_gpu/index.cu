#include <algorithm>
#include <cub/block/block_scan.cuh>

#include "codecs/jpeg_gpu/kernels.h"
#include "codecs/jpeg_gpu/thread_block.cuh"
#include "codecs/jpeg_gpu/walk.h"
#include "core/cuda_check.h"

namespace headrace::codecs::jpeg_gpu {
namespace {

constexpr int kThreadsPerJob = 512;

// Most pieces settle in these rounds. The few long chains that are left would keep a tile's shared
// memory from other work, so they are followed for a whole picture at a time.
constexpr int kRoundsPerTile = 3;

// Past this the CPU is faster. It lets the right start travel through 500 KB of flat picture.
constexpr int kRoundsPerJob = 4096;

constexpr uint32_t kTileWords = kPiecesPerTile * kPieceWords + kOverhangWords;

extern __shared__ TableSet shared_tables[];

__device__ void share_tables(const Job& job) {
  copy_together(shared_tables, job.tables, job.plan.scan.pair_count * sizeof(TableSet));
}

// Walks in copies of the tile's bits and of the tables.
__device__ Walker walker_for_tile(const Job& job, Tile tile) {
  __shared__ alignas(16) uint32_t words[kTileWords];
  const uint32_t first_word = tile.first * kPieceWords;
  const uint32_t words_left = (job.stream_bits() + 31) / 32 + kOverhangWords - first_word;
  copy_together(words, job.stream + first_word, 4 * std::min(words_left, +kTileWords));
  share_tables(job);
  __syncthreads();
  return {job, {words, 32 * first_word}, shared_tables};
}

// Skims pieces again until each starts where the one before it ends, or `rounds` are spent; a round
// is a piece for each thread. `pieces[0]` is number `first` of the stream, and `lists` has room for
// twice `count`. Only pieces that need it are listed, which keeps warps full.
__device__ bool settle(const Walker& walker, Piece* pieces, uint32_t first, uint32_t count,
                       Handover* lists, int rounds) {
  __shared__ uint32_t sizes[3];  // in turn being read, filled and cleared, so one barrier will do
  if (threadIdx.x < 3) sizes[threadIdx.x] = 0;
  __syncthreads();
  for (uint32_t i = threadIdx.x + 1; i < count; i += blockDim.x) {
    const Cursor entry = pieces[i - 1].exit;
    if (entry != pieces[i].entry) lists[atomicAdd(&sizes[0], 1)] = {entry.position, entry.phase, i};
  }
  for (uint32_t turn = 0;; ++turn) {
    __syncthreads();
    const uint32_t size = sizes[turn % 3];
    rounds -= (size + blockDim.x - 1) / blockDim.x;
    if (size == 0 || rounds < 0) return size == 0;
    if (threadIdx.x == 0) sizes[(turn + 2) % 3] = 0;
    const Handover* list = lists + turn % 2 * count;
    Handover* next_list = lists + (turn + 1) % 2 * count;
    for (uint32_t i = threadIdx.x; i < size; i += blockDim.x) {
      const Handover handover = list[i];
      const uint32_t piece = handover.piece;
      const Cursor old_exit = pieces[piece].exit;
      const Piece skimmed = walker.skim(first + piece, {handover.position, handover.phase});
      pieces[piece] = skimmed;
      if (skimmed.exit != old_exit && piece + 1 < count) {
        next_list[atomicAdd(&sizes[(turn + 1) % 3], 1)] = {skimmed.exit.position, skimmed.exit.phase, piece + 1};
      }
    }
  }
}

// Calls `write(i, join of read(0) to read(i - 1))` for each i below `count`; returns the join of
// all.
template <class T, class Join, class Read, class Write>
__device__ T scan_pieces(uint32_t count, Join join, Read read, Write write) {
  using Scan = cub::BlockScan<T, kThreadsPerJob, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename Scan::TempStorage storage;
  T carried{};
  for (uint32_t first = 0; first < count; first += kThreadsPerJob) {
    const uint32_t i = first + threadIdx.x;
    T before, total;
    Scan(storage).ExclusiveScan(i < count ? read(i) : T{}, before, carried, join, total);
    if (i < count) write(i, before);
    carried = join(carried, total);
    __syncthreads();
  }
  return carried;
}

__global__ void __launch_bounds__(kPiecesPerTile) skim_tiles(const Job* jobs, const Tile* tiles) {
  __shared__ Piece pieces[kPiecesPerTile];
  __shared__ Handover lists[2 * kPiecesPerTile];
  const Tile tile = tiles[blockIdx.x];
  const Job& job = jobs[tile.job];
  if (has_failed(job) || tile.first >= job.piece_count()) return;

  const Walker walker = walker_for_tile(job, tile);
  const uint32_t count = std::min(job.piece_count() - tile.first, +kPiecesPerTile);
  const uint32_t piece = tile.first + threadIdx.x;
  if (threadIdx.x < count) pieces[threadIdx.x] = walker.skim(piece, Walker::guess_entry(piece));
  settle(walker, pieces, tile.first, count, lists, kRoundsPerTile);
  if (threadIdx.x < count) job.pieces[piece] = pieces[threadIdx.x];
}

__global__ void __launch_bounds__(kThreadsPerJob, 2) settle_and_number(const Job* jobs) {
  const Job& job = jobs[blockIdx.x];
  if (has_failed(job)) return;

  share_tables(job);
  const Walker walker(job, {job.stream}, shared_tables);
  const uint32_t count = job.piece_count();
  const int rounds = kRoundsPerJob + 32 * (count / kThreadsPerJob);
  const bool settled = settle(walker, job.pieces, 0, count, job.handovers, rounds);
  const uint32_t blocks = scan_pieces<uint32_t>(
      count, [](uint32_t a, uint32_t b) { return a + b; },
      [&](uint32_t i) { return job.pieces[i].blocks; },
      [&](uint32_t i, uint32_t before) { job.first_blocks[i] = before; });
  if (!settled || blocks < job.plan.scan.blocks_needed) *job.failed = 1;
}

__global__ void __launch_bounds__(kPiecesPerTile) record_tiles(const Job* jobs, const Tile* tiles) {
  const Tile tile = tiles[blockIdx.x];
  const Job& job = jobs[tile.job];
  const auto is_needed = [&](uint32_t piece) {
    return piece < job.piece_count() && job.first_blocks[piece] < job.plan.scan.blocks_needed;
  };
  if (has_failed(job) || !is_needed(tile.first)) return;

  const Walker walker = walker_for_tile(job, tile);
  const uint32_t piece = tile.first + threadIdx.x;
  if (!is_needed(piece)) return;
  BlockRecorder recorder(job, job.first_blocks[piece]);
  walker.visit(piece, job.pieces[piece].entry, recorder);
  job.dc_sums[piece] = recorder.sums();
  if (!recorder.valid()) *job.failed = 1;
}

__global__ void __launch_bounds__(kThreadsPerJob) accumulate_dc(const Job* jobs) {
  const Job& job = jobs[blockIdx.x];
  if (has_failed(job)) return;
  scan_pieces<DcSums>(
      job.piece_count(), JoinDcSums(),
      [&](uint32_t i) {
        return job.first_blocks[i] < job.plan.scan.blocks_needed ? job.dc_sums[i] : DcSums{};
      },
      [&](uint32_t i, DcSums before) { job.dc_sums[i] = before; });
}

}  // namespace

void index_blocks(Jobs jobs, Tiles piece_tiles, uint32_t most_pairs, gpu::Stream stream) {
  for (const auto kernel : {skim_tiles, record_tiles}) {
    gpu::check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    kMostComponents * sizeof(TableSet)));
  }
  const size_t tiles = piece_tiles.size(), shared = most_pairs * sizeof(TableSet);
  skim_tiles<<<tiles, kPiecesPerTile, shared, stream>>>(jobs.data(), piece_tiles.data());
  settle_and_number<<<jobs.size(), kThreadsPerJob, shared, stream>>>(jobs.data());
  record_tiles<<<tiles, kPiecesPerTile, shared, stream>>>(jobs.data(), piece_tiles.data());
  accumulate_dc<<<jobs.size(), kThreadsPerJob, 0, stream>>>(jobs.data());
}

}  // namespace headrace::codecs::jpeg_gpu
