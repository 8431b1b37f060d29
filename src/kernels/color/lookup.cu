#include <algorithm>
#include <vector>

#include "kernels/color/lookup.h"
#include "kernels/color/shared_tile.cuh"
#include "kernels/common/elements.cuh"
#include "kernels/common/task_grid.cuh"

namespace headrace::kernels {
namespace {

// The keys are bytes, so the tables fit in shared memory.
template <class Entry, int kChannels>
__global__ void __launch_bounds__(kTileThreads) look_up_levels(TaskGrid<LookupTask> grid) {
  constexpr int kElements = kTileBytes / sizeof(Entry);
  static_assert(kTileThreads == kByteLevels && kElements % kChannels == 0);
  __shared__ SharedTile source, target;
  __shared__ Entry tables[kChannels][kByteLevels];
  const auto share = grid.mine();
  const LookupTask task = share.task;
  const int64_t first = int64_t{share.block} * kElements;
  const int count = std::min<int64_t>(task.elements - first, +kElements);

  const auto* entries = reinterpret_cast<const Entry*>(task.tables) + threadIdx.x;
#pragma unroll
  for (int c = 0; c < kChannels; c++) tables[c][threadIdx.x] = entries[c * task.table_size];
  uint8_t* global_out = task.out + first * sizeof(Entry);
  auto* out = reinterpret_cast<Entry*>(target.place_of(global_out));
  const uint8_t* in = source.load(task.in + first, count);
#pragma unroll 4
  for (int i = kChannels * threadIdx.x; i < count; i += kChannels * kTileThreads) {
#pragma unroll
    for (int c = 0; c < kChannels; c++) out[i + c] = tables[c][in[i + c]];
  }
  target.store(global_out, count * sizeof(Entry));
}

struct AnyLookup : LookupTask {
  DType key_type;
  int entry_size;

  __host__ __device__ int64_t items() const { return elements; }

  __device__ void operator()(int64_t i) const {
    const int64_t channel = channels == 1 ? 0 : i % channels;
    const auto key = read_element<uint64_t>(in, key_type, i);  // huge if negative
    const int64_t entry = channel * table_size + std::min<uint64_t>(key, table_size - 1);
    if (entry_size == 1) return move<uint8_t>(entry, i);
    if (entry_size == 2) return move<uint16_t>(entry, i);
    if (entry_size == 4) return move<uint32_t>(entry, i);
    move<uint64_t>(entry, i);
  }

  template <class Entry>
  __device__ void move(int64_t entry, int64_t i) const {
    reinterpret_cast<Entry*>(out)[i] = reinterpret_cast<const Entry*>(tables)[entry];
  }
};

template <class Entry, int kChannels>
bool try_levels(GpuQueue& gpu, std::span<const LookupTask> tasks, size_t out_size) {
  const auto fits = [](const LookupTask& task) { return task.channels == kChannels; };
  if (out_size != sizeof(Entry) || !std::all_of(tasks.begin(), tasks.end(), fits)) return false;
  launch_tasks(
      gpu, look_up_levels<Entry, kChannels>, tasks, kTileThreads,
      [](const LookupTask& task) { return divide_up(task.elements, kTileBytes / sizeof(Entry)); });
  return true;
}

}  // namespace

void launch_lookups(GpuQueue& gpu, std::span<const LookupTask> tasks, DType in, size_t out_size) {
  if (in == DType::kUint8 && (try_levels<uint8_t, 1>(gpu, tasks, out_size) ||
                              try_levels<uint8_t, 3>(gpu, tasks, out_size) ||
                              try_levels<uint16_t, 1>(gpu, tasks, out_size) ||
                              try_levels<uint32_t, 1>(gpu, tasks, out_size))) {
    return;
  }
  std::vector<AnyLookup> lookups;
  lookups.reserve(tasks.size());
  for (const LookupTask& task : tasks) lookups.push_back({task, in, static_cast<int>(out_size)});
  launch_items<AnyLookup>(gpu, lookups);
}

void look_up_batch(GpuQueue& gpu, std::span<const Job<LookupEntries>> jobs) {
  const size_t entry_size = size_of(jobs[0].out.dtype);
  const uint8_t* table = gpu.upload<uint8_t>(*jobs[0].params);
  const auto table_size = static_cast<int>(jobs[0].params->size() / entry_size);
  std::vector<LookupTask> tasks;
  tasks.reserve(jobs.size());
  for (const auto& job : jobs) {
    tasks.push_back({job.in.as<const uint8_t>(), table, job.out.as<uint8_t>(),
                     job.in.shape.volume(), 1, table_size});
  }
  launch_lookups(gpu, tasks, jobs[0].in.dtype, entry_size);
}

}  // namespace headrace::kernels
