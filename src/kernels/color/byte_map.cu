#include <algorithm>
#include <vector>

#include "core/convert.h"
#include "kernels/arithmetic/element.h"
#include "kernels/color/byte_map.h"
#include "kernels/color/equalize.h"
#include "kernels/color/histogram.cuh"
#include "kernels/common/byte_groups.cuh"
#include "kernels/common/task_grid.cuh"

namespace headrace::kernels {
namespace {

// A thread for each entry of an image's tables.
constexpr int kMapThreads = kMostMapChannels * kByteLevels;

// Whole pixels and whole groups, whatever the channels.
constexpr int kMapUnitBytes = 3 * kGroupBytes;

// What a block maps. An image of up to 400x400 RGB pixels has just one, which counts its levels
// too.
constexpr int kMapShareBytes = 10 * kMapThreads * kMapUnitBytes;

struct MapTask {
  ByteMapJob job;
  int bytes;
  const uint32_t* counts;  // null unless an earlier launch has counted
};

// What one level's thread knows of a channel's histogram.
struct ChannelStatistics {
  int lowest, highest;
  uint64_t sum;
  uint32_t up_to_level, darkest;
};

__device__ ChannelStatistics summarize(const uint32_t* histogram, int level) {
  ChannelStatistics result{};
  for (int i = kByteLevels - 1; i >= 0; i--) {
    const uint32_t count = histogram[i];
    if (count == 0) continue;
    if (result.darkest == 0) result.highest = i;
    result.lowest = i;
    result.darkest = count;
    result.sum += uint64_t{count} * i;
    if (i <= level) result.up_to_level += count;
  }
  return result;
}

template <class T>
__device__ double apply_in(arithmetic::Function function, double a, double b, double c) {
  double result = 0;
  arithmetic::visit_function(function, [&](auto known) {
    constexpr arithmetic::Function kFunction = decltype(known)::value;
    if constexpr (arithmetic::kWorksIn<kFunction, T> && !arithmetic::kIsCostly<kFunction>) {
      result =
          arithmetic::apply<kFunction>(static_cast<T>(a), static_cast<T>(b), static_cast<T>(c));
    }
  });
  return result;
}

__device__ double apply_function(const arithmetic::Signature& signature, double a, double b,
                                 double c) {
  if (signature.work == DType::kUint8) return apply_in<uint8_t>(signature.function, a, b, c);
  if (signature.work == DType::kInt32) return apply_in<int32_t>(signature.function, a, b, c);
  return apply_in<float>(signature.function, a, b, c);
}

__device__ double cast_to(DType dtype, double value) {
  if (dtype == DType::kBool) return value != 0 ? 1 : 0;
  if (dtype == DType::kUint8) return convert<uint8_t>(value);
  if (dtype == DType::kInt32) return convert<int32_t>(value);
  return convert<float>(value);
}

// The formula for the thread's level and channel. All threads of the block must call this.
__device__ uint8_t evaluate(const ByteMapJob& job, const uint32_t* histograms) {
  __shared__ double terms[kMostMapChannels];
  const int c = threadIdx.x / kByteLevels, level = threadIdx.x % kByteLevels;
  ChannelStatistics channel{};
  if (job.needs_histogram && c < job.channels)
    channel = summarize(histograms + c * kByteLevels, level);

  double values[kMostMapSteps];
  const MapValue* given = job.given;
  for (int i = 0; i < job.num_steps; i++) {
    const MapStep step = job.steps[i];
    const auto operand = [&](int k) { return values[step.operands[k]]; };
    double value = 0;
    switch (step.kind) {
      case MapStep::kLevel: value = level; break;
      case MapStep::kGiven: value = (*given++)[c]; break;
      case MapStep::kFunction:
        value = apply_function(step.signature, operand(0), operand(1), operand(2));
        break;
      case MapStep::kCast: value = cast_to(step.dtype, operand(0)); break;
      case MapStep::kSumOfChannels:
        if (level == 0) terms[c] = operand(0);  // all levels have the same
        __syncthreads();
        for (int k = 0; k < job.channels; k++) value += terms[k];
        value = static_cast<float>(value);
        __syncthreads();
        break;
      case MapStep::kMin: value = channel.lowest; break;
      case MapStep::kMax: value = channel.highest; break;
      case MapStep::kMean:
        value = static_cast<float>(static_cast<double>(channel.sum) / job.pixels);
        break;
      case MapStep::kEqualized:
        value = equalized(level, channel.up_to_level, channel.darkest, job.pixels);
    }
    values[i] = value;
  }
  return static_cast<uint8_t>(values[job.num_steps - 1]);
}

__device__ void look_up_share(const uint8_t* in, uint8_t* out, int size, int channels,
                              const uint8_t* tables) {
  const int entries = channels * kByteLevels;
  for (int at = kGroupBytes * static_cast<int>(threadIdx.x) - lead_of(out); at < size;
       at += kGroupBytes * kMapThreads) {
    const ByteGroup levels = load_byte_group(in, at, size);
    ByteGroup mapped{};
    int table = (at + kMapUnitBytes) % channels * kByteLevels;  // `at` may be negative
    HEADRACE_UNROLL
    for (int i = 0; i < kGroupBytes; i++) {
      const int shift = 8 * (i % 4);
      mapped.words[i / 4] |= uint32_t{tables[table + (levels.words[i / 4] >> shift & 0xFF)]}
                             << shift;
      table = table + kByteLevels == entries ? 0 : table + kByteLevels;
    }
    store_byte_group(out, at, size, mapped);
  }
}

__global__ void __launch_bounds__(kMapThreads) map_bytes(TaskGrid<MapTask> grid) {
  __shared__ uint32_t histograms[kMapThreads];
  __shared__ uint8_t tables[kMapThreads];
  const auto share = grid.mine();
  const MapTask& task = share.task;
  const ByteMapJob job = task.job;
  if (job.needs_histogram) {
    histograms[threadIdx.x] = task.counts != nullptr ? task.counts[threadIdx.x] : 0;
    __syncthreads();
    if (task.counts == nullptr)
      count_bytes<kMapThreads>(job.in, task.bytes, 0, job.channels, histograms);
    __syncthreads();
  }
  tables[threadIdx.x] = evaluate(job, histograms);
  __syncthreads();
  const int first = static_cast<int>(share.block) * kMapShareBytes;
  look_up_share(job.in + first, job.out + first, std::min(task.bytes - first, +kMapShareBytes),
                job.channels, tables);
}

}  // namespace

void map_bytes_batch(GpuQueue& gpu, std::span<const ByteMapJob> jobs) {
  std::vector<MapTask> tasks;
  std::vector<MapTask*> large;
  tasks.reserve(jobs.size());
  for (const ByteMapJob& job : jobs) {
    tasks.push_back({job, static_cast<int>(job.pixels) * job.channels, nullptr});
    if (job.needs_histogram && tasks.back().bytes > kMapShareBytes) large.push_back(&tasks.back());
  }

  Array<uint32_t> counts;
  if (!large.empty()) {
    counts = gpu.scratch<uint32_t>(large.size() * kMapThreads);
    std::vector<CountTask> countings;
    for (MapTask* task : large) {
      uint32_t* own = counts.data() + countings.size() * kMapThreads;
      countings.push_back({task->job.in, own, task->bytes, task->job.channels});
      task->counts = own;
    }
    launch_counts(gpu, countings, {counts.data(), large.size() * kMapThreads});
  }
  launch_tasks(gpu, map_bytes, tasks, kMapThreads,
               [](const MapTask& task) { return divide_up(task.bytes, kMapShareBytes); });
}

}  // namespace headrace::kernels
