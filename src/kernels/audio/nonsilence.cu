#include <climits>
#include <vector>

#include "kernels/audio/nonsilence.h"
#include "kernels/common/elements.cuh"
#include "kernels/common/task_grid.cuh"

namespace headrace::kernels {
namespace {

constexpr int kMeasureThreads = 256, kThreadsInChunk = 4, kSearchThreads = 1024;

struct SilenceTask {
  const void* in;
  DType dtype;
  int64_t size;
  int count;  // of chunks
  ChunkEnergy* chunks;
  int32_t* start;
  NonsilenceParams params;

  __device__ float read(int64_t i) const { return read_element<float>(in, dtype, i); }

  // This thread's share of the energy of a chunk that starts at `first`.
  __device__ double energy_from(int64_t first) const {
    const int64_t mine = first + threadIdx.x % kThreadsInChunk;
    double energy = 0;
    if (dtype == DType::kFloat32 && first >= 0 && first + kEnergyChunk <= size) {
      HEADRACE_UNROLL
      for (int i = 0; i < kEnergyChunk; i += kThreadsInChunk) {
        const double value = __ldg(static_cast<const float*>(in) + mine + i);
        energy += value * value;
      }
      return energy;
    }
    HEADRACE_NO_UNROLL
    for (int64_t i = mine; i < first + kEnergyChunk && i < size; i += kThreadsInChunk) {
      const double value = i < 0 ? 0 : read(i);
      energy += value * value;
    }
    return energy;
  }
};

// Leaves in `before` only how much the chunk changes the window's energy.
__global__ void __launch_bounds__(kMeasureThreads) measure_energies(TaskGrid<SilenceTask> grid) {
  const auto share = grid.mine();
  const SilenceTask& task = share.task;
  const int64_t chunk = (int64_t{share.block} * kMeasureThreads + threadIdx.x) / kThreadsInChunk;
  double entering = task.energy_from(chunk * kEnergyChunk);
  double leaving = task.energy_from(chunk * kEnergyChunk - task.params.window);
  for (int bit = 1; bit < kThreadsInChunk; bit *= 2) {
    entering += __shfl_xor_sync(~0u, entering, bit);
    leaving += __shfl_xor_sync(~0u, leaving, bit);
  }
  if (chunk < task.count && threadIdx.x % kThreadsInChunk == 0) {
    task.chunks[chunk] = {entering - leaving, entering};
  }
}

__device__ double highest_in_block(double value, double* of_warps) {
  for (int bit = 1; bit < 32; bit *= 2) value = std::fmax(value, __shfl_xor_sync(~0u, value, bit));
  __syncthreads();
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = value;
  __syncthreads();
  for (int warp = 0; warp < kSearchThreads / 32; warp++) value = std::fmax(value, of_warps[warp]);
  return value;
}

// Turns changes into energies, and returns the highest that this thread saw. Each warp takes a run
// of chunks.
__device__ double accumulate_changes(ChunkEnergy* chunks, int count, double* of_warps) {
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  const int run = divide_up(count, kSearchThreads) * 32, begin = warp * run;
  double total = 0;
  for (int at = begin + lane; at < begin + run && at < count; at += 32) total += chunks[at].before;
  for (int bit = 1; bit < 32; bit *= 2) total += __shfl_xor_sync(~0u, total, bit);
  if (lane == 0) of_warps[warp] = total;
  __syncthreads();

  double carried = 0, highest = 0;
  for (int earlier = 0; earlier < warp; earlier++) carried += of_warps[earlier];
  for (int first = begin; first < begin + run && first < count; first += 32) {
    const int at = first + lane;
    double sum = at < count ? chunks[at].before : 0;
    for (int by = 1; by < 32; by *= 2) {
      const double earlier = __shfl_up_sync(~0u, sum, by);
      if (lane >= by) sum += earlier;
    }
    const double earlier = __shfl_up_sync(~0u, sum, 1);
    if (at < count) {
      chunks[at].before = carried + (lane > 0 ? earlier : 0);
      highest = std::fmax(highest, chunks[at].before);
    }
    carried += __shfl_sync(~0u, sum, 31);
  }
  return highest;
}

// One block for a signal.
__global__ void __launch_bounds__(kSearchThreads, 1) search_energies(TaskGrid<SilenceTask> grid) {
  __shared__ double of_warps[kSearchThreads / 32];
  __shared__ int first, last;
  const SilenceTask& task = grid.mine().task;
  const ChunkEnergy* chunks = task.chunks;
  const int count = task.count, thread = threadIdx.x;
  const auto walk = [&](int chunk, auto visit) {
    walk_chunk(
        chunk, chunks[chunk].before, task.size, task.params.window,
        [&](int64_t i) { return task.read(i); }, visit);
  };
  if (thread == 0) {
    first = INT_MAX;
    last = -1;
  }

  double highest = highest_in_block(accumulate_changes(task.chunks, count, of_warps), of_warps);
  if (task.params.reference == 0) {
    for (int chunk = thread; chunk < count; chunk += kSearchThreads) {
      if (chunks[chunk].bound() <= highest) continue;
      walk(chunk, [&](int /*i*/, double energy) { highest = std::fmax(highest, energy); });
    }
    highest = highest_in_block(highest, of_warps);
  }

  const double threshold = silence_threshold(task.params, highest);
  int my_first = INT_MAX, my_last = -1;
  for (int from_end = 0; from_end < 2; from_end++) {
    bool found = false;
    for (int k = thread; k < count && !found; k += kSearchThreads) {
      const int chunk = from_end != 0 ? count - 1 - k : k;
      if (chunks[chunk].bound() < threshold) continue;
      walk(chunk, [&](int i, double energy) {
        if (!(energy >= threshold)) return;
        my_first = i < my_first ? i : my_first;
        my_last = i > my_last ? i : my_last;
        found = true;
      });
    }
  }
  atomicMin(&first, my_first);
  atomicMax(&last, my_last);
  __syncthreads();
  if (thread == 0) write_region(first, last, task.params.window, task.start, task.params.length);
}

}  // namespace

void find_nonsilence_batch(GpuQueue& gpu, std::span<const NonsilenceJob> jobs) {
  std::vector<SilenceTask> tasks;
  size_t all_chunks = 0;
  for (const NonsilenceJob& job : jobs) {
    const int64_t size = job.in.shape.volume();
    tasks.push_back({job.in.data, job.in.dtype, size,
                     static_cast<int>(divide_up(size, kEnergyChunk)), nullptr,
                     job.out.as<int32_t>(), job.params});
    all_chunks += tasks.back().count;
  }
  const Array<ChunkEnergy> chunks = gpu.scratch<ChunkEnergy>(all_chunks);
  ChunkEnergy* next = chunks.data();
  for (SilenceTask& task : tasks) task.chunks = std::exchange(next, next + task.count);
  launch_tasks(gpu, measure_energies, tasks, kMeasureThreads, [](const SilenceTask& task) {
    return divide_up(task.count, kMeasureThreads / kThreadsInChunk);
  });
  launch_tasks(gpu, search_energies, tasks, kSearchThreads, [](const SilenceTask&) { return 1; });
}

}  // namespace headrace::kernels
