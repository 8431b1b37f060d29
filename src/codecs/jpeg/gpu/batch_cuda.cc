#include "codecs/jpeg/gpu/batch.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "codecs/jpeg/gpu/kernels.h"
#include "core/cuda_check.h"
#include "core/rounding.h"

namespace headrace::codecs::jpeg_gpu {
namespace {

void place_failure_flags(GpuQueue& gpu, std::span<Job> jobs) {
  const auto failed = gpu.stage<int32_t>(jobs.size());
  std::fill_n(failed.host, jobs.size(), 0);
  for (size_t i = 0; i < jobs.size(); ++i) jobs[i].failed = failed.device + i;
}

// Returns the memory for what did not fit into `spare`.
Array<uint8_t> place_planes(GpuQueue& gpu, std::span<Job> jobs, std::span<std::byte> spare) {
  void* next = spare.data();
  size_t room = spare.size(), overflow_bytes = 0;
  std::vector<std::pair<uint8_t**, size_t>> overflow;
  for (Job& job : jobs) {
    job.for_each_plane([&](uint8_t*& samples, size_t bytes) {
      if (std::align(kArrayAlignment, bytes, next, room) != nullptr) {
        samples = static_cast<uint8_t*>(next);
        next = samples + bytes;
        room -= bytes;
      } else {
        overflow.emplace_back(&samples, overflow_bytes);
        overflow_bytes += padded_array(bytes);
      }
    });
  }
  Array<uint8_t> memory = gpu.scratch<uint8_t>(overflow_bytes);
  for (const auto& [samples, offset] : overflow) *samples = memory.data() + offset;
  return memory;
}

// `list(job, add)` calls `add(count, component)` for each run of items that the job has.
template <uint32_t kTileSize, class List>
Tiles stage_tiles(GpuQueue& gpu, Jobs jobs, const List& list) {
  size_t total = 0;
  for (const Job& job : jobs) {
    list(job, [&](uint32_t count, uint32_t) { total += divide_up(count, kTileSize); });
  }
  const auto tiles = gpu.stage<Tile>(total);
  Tile* next = tiles.host;
  for (uint32_t i = 0; i < jobs.size(); ++i) {
    list(jobs[i], [&](uint32_t count, uint32_t component) {
      for (uint32_t first = 0; first < count; first += kTileSize) *next++ = {i, first, component};
    });
  }
  return {tiles.device, total};
}

Tiles stage_block_tiles(GpuQueue& gpu, Jobs jobs) {
  return stage_tiles<kBlocksPerTile>(gpu, jobs, [](const Job& job, auto add) {
    for (int c = 0; c < job.plan.plane_count; ++c) add(job.plan.planes[c].blocks(), c);
  });
}

Tiles stage_row_tiles(GpuQueue& gpu, Jobs jobs) {
  return stage_tiles<kRowsPerTile>(
      gpu, jobs, [](const Job& job, auto add) { add(job.plan.window.height, 0); });
}

// Gives the tasks of turn 0 and the rest. A launch lasts as long as its longest, so those start
// first.
std::pair<SegmentTasks, SegmentTasks> stage_tasks(
    GpuQueue& gpu, std::span<const StagedProgressive* const> images) {
  struct JobScan : StagedProgressive::ScanSegments {
    uint32_t job;
  };
  std::vector<JobScan> scans;
  size_t count = 0, first_count = 0;
  for (uint32_t job = 0; job < images.size(); ++job) {
    for (const auto& scan : images[job]->scans) {
      scans.push_back({scan, job});
      count += scan.segments.size();
      first_count += scan.turn == 0 ? scan.segments.size() : 0;
    }
  }
  std::ranges::sort(scans, {}, [](const JobScan& scan) {
    return std::pair(scan.turn, ~scan.segments.front().bytes);
  });

  const auto tasks = gpu.stage<SegmentTask>(count);
  SegmentTask* next = tasks.host;
  for (const JobScan& scan : scans) {
    for (const Segment& segment : scan.segments) *next++ = {scan.job, segment};
  }
  const SegmentTasks all(tasks.device, count);
  return {all.first(first_count), all.subspan(first_count)};
}

}  // namespace

void decode_batch(GpuQueue& gpu, std::span<Job> jobs, std::byte* index_memory,
                  std::span<std::byte> spare) {
  if (jobs.empty()) return;
  place_failure_flags(gpu, jobs);
  uint32_t most_pairs = 0;
  for (Job& job : jobs) {
    job.for_each_index_array(place_arrays(index_memory));
    most_pairs = std::max(most_pairs, job.plan.scan.pair_count);
  }
  const Array<uint8_t> planes = place_planes(gpu, jobs, spare);

  const Jobs uploaded(gpu.upload(Jobs(jobs)), jobs.size());
  const Tiles groups = stage_tiles<kGroupsPerTile>(
      gpu, jobs, [](const Job& job, auto add) { add(ByteGroup::count(job.plan), 0); });
  const auto all_pieces = [](const Job& job, auto add) { add(job.most_pieces(), 0); };
  const Tiles pieces = stage_tiles<kPiecesPerTile>(gpu, jobs, all_pieces);
  const Tiles stretches = stage_tiles<kPiecesPerStretch>(gpu, jobs, all_pieces);
  const Tiles blocks = stage_block_tiles(gpu, jobs), rows = stage_row_tiles(gpu, jobs);
  const Array<Tally> tallies = gpu.scratch<Tally>(groups.size());
  gpu.launch([=](gpu::Stream stream) {
    unstuff(uploaded, groups, tallies.data(), stream);
    build_tables(uploaded, most_pairs, stream);
    index_blocks(uploaded, pieces, stretches, most_pairs, stream);
    decode_blocks(uploaded, blocks, stream);
    write_pixels(uploaded, rows, stream);
  });
}

void decode_progressive(GpuQueue& gpu, std::span<Job> jobs,
                        std::span<const StagedProgressive* const> images, std::byte* working_memory,
                        std::span<std::byte> spare, const std::function<void()>& meanwhile) {
  if (jobs.empty()) return meanwhile();
  place_failure_flags(gpu, jobs);
  const Array<uint8_t> planes = place_planes(gpu, jobs, spare);

  std::vector<Progression> progressions;
  std::byte* next = working_memory;
  for (const StagedProgressive* image : images) {
    progressions.emplace_back(image->progression).for_each_array(image->plan, place_arrays(next));
  }

  const Jobs uploaded(gpu.upload(Jobs(jobs)), jobs.size());
  const Progression* their_scans = gpu.upload<Progression>(progressions);
  const Tiles blocks = stage_block_tiles(gpu, jobs), rows = stage_row_tiles(gpu, jobs);
  const auto started = gpu.stage<uint32_t>(1);
  *started.host = 0;
  gpu.launch_beside([=, tasks = stage_tasks(gpu, images)](gpu::Stream stream) {
    gpu::check(cudaMemsetAsync(working_memory, 0, next - working_memory, stream));
    read_first_scans(uploaded, their_scans, tasks.first, stream);
    read_refining_scans(uploaded, their_scans, tasks.second, started.device, stream);
  });
  meanwhile();
  gpu.join();
  gpu.launch([=](gpu::Stream stream) {
    transform_blocks(uploaded, their_scans, blocks, stream);
    write_pixels(uploaded, rows, stream);
  });
}

}  // namespace headrace::codecs::jpeg_gpu
