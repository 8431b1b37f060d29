#include "codecs/jpeg_gpu/batch.h"

#include <algorithm>
#include <vector>

#include "codecs/jpeg_gpu/kernels.h"

namespace headrace::codecs::jpeg_gpu {
namespace {

// Cuts the working memory of all jobs from one block.
Array<std::byte> assign_memory(GpuQueue& gpu, std::span<Job> jobs) {
  const auto padded = [](size_t bytes) { return (bytes + 31) / 32 * 32; };
  size_t total = 0;
  for (Job& job : jobs) {
    job.for_each_array([&]<class T>(T*&, size_t count) { total += padded(count * sizeof(T)); });
  }
  Array<std::byte> memory = gpu.scratch<std::byte>(total);
  std::byte* next = memory.data();
  for (Job& job : jobs) {
    job.for_each_array([&]<class T>(T*& array, size_t count) {
      array = reinterpret_cast<T*>(next);
      next += padded(count * sizeof(T));
    });
  }
  return memory;
}

class Tiling {
 public:
  explicit Tiling(uint32_t tile_size) : tile_size_(tile_size) {}

  void add(uint32_t job, uint32_t count, uint32_t component = 0) {
    for (uint32_t first = 0; first < count; first += tile_size_) {
      tiles_.push_back({job, first, component});
    }
  }

  Tiles upload(GpuQueue& gpu) const { return {gpu.upload(Tiles(tiles_)), tiles_.size()}; }

 private:
  uint32_t tile_size_;
  std::vector<Tile> tiles_;
};

}  // namespace

void decode_batch(GpuQueue& gpu, std::span<Job> jobs) {
  if (jobs.empty()) return;
  const auto failed = gpu.stage<int32_t>(jobs.size());
  std::fill_n(failed.host, jobs.size(), 0);

  Tiling groups(kGroupsPerTile), pieces(kPiecesPerTile), blocks(kBlocksPerTile), rows(kRowsPerTile);
  uint32_t most_pairs = 0;
  for (uint32_t i = 0; i < jobs.size(); ++i) {
    const Plan& plan = jobs[i].plan;
    jobs[i].failed = failed.device + i;
    most_pairs = std::max(most_pairs, plan.scan.pair_count);
    groups.add(i, ByteGroup::count(plan));
    pieces.add(i, jobs[i].most_pieces());
    for (int c = 0; c < plan.plane_count; ++c) blocks.add(i, plan.planes[c].blocks(), c);
    rows.add(i, plan.window.height);
  }

  const Array<std::byte> memory = assign_memory(gpu, jobs);
  const Jobs uploaded(gpu.upload(Jobs(jobs)), jobs.size());
  const Tiles group_tiles = groups.upload(gpu), piece_tiles = pieces.upload(gpu),
              block_tiles = blocks.upload(gpu), row_tiles = rows.upload(gpu);
  const Array<Tally> tallies = gpu.scratch<Tally>(group_tiles.size());
  gpu.launch([=, held = memory](gpu::Stream stream) {
    unstuff(uploaded, group_tiles, tallies.data(), stream);
    build_tables(uploaded, most_pairs, stream);
    index_blocks(uploaded, piece_tiles, most_pairs, stream);
    decode_blocks(uploaded, block_tiles, stream);
    write_pixels(uploaded, row_tiles, stream);
  });
}

}  // namespace headrace::codecs::jpeg_gpu
