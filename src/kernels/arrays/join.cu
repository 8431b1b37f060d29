// Joining on the GPU. Long rows are pieces. Short ones are gathered, a word of output at a time.
#include <numeric>
#include <vector>

#include "kernels/arrays/join.h"
#include "kernels/arrays/pieces.h"
#include "kernels/common/global_memory.h"
#include "kernels/common/task_grid.cuh"

namespace headrace::kernels {
namespace {

constexpr int kJoinThreads = 256, kJoinTurns = 16, kWordBytes = 4;

// Where one unit of an output row comes from.
struct alignas(16) JoinColumn {
  const uint8_t* from;  // in the first row
  uint32_t stride;
};

// The words that a block writes in one turn are whole rows, so each thread stays in its columns.
struct JoinTask {
  uint8_t* out;
  const JoinColumn* columns;
  int64_t bytes;
  uint32_t row_bytes, threads, rows_per_turn;
};

__host__ __device__ inline int word_lead(const void* address) {
  return static_cast<int>(reinterpret_cast<uintptr_t>(address) % kWordBytes);
}

template <class Unit>
__global__ void __launch_bounds__(kJoinThreads) interleave_kernel(TaskGrid<JoinTask> grid) {
  constexpr int kUnit = sizeof(Unit), kUnits = kWordBytes / kUnit;
  const auto share = grid.mine();
  const JoinTask task = share.task;
  if (threadIdx.x >= task.threads) return;
  const int64_t first_row = int64_t{share.block} * kJoinTurns * task.rows_per_turn;
  const int local = static_cast<int>(threadIdx.x) * kWordBytes - word_lead(task.out);
  const int64_t first = first_row * task.row_bytes + local;
  const int turn_bytes = task.threads * kWordBytes;

  const uint8_t* from[kUnits];
  uint32_t steps[kUnits];
  HEADRACE_UNROLL
  for (int i = 0; i < kUnits; i++) {
    const uint32_t position = local + i * kUnit + kWordBytes * task.row_bytes;  // not negative
    const JoinColumn column = task.columns[position % task.row_bytes / kUnit];
    from[i] = column.from + (first_row + position / task.row_bytes - kWordBytes) * column.stride;
    steps[i] = task.rows_per_turn * column.stride;
  }

  if (first >= 0 && first + (kJoinTurns - 1) * turn_bytes + kWordBytes <= task.bytes) {
    uint32_t words[kJoinTurns] = {};
    HEADRACE_UNROLL
    for (int turn = 0; turn < kJoinTurns; turn++) {
      HEADRACE_UNROLL
      for (int i = 0; i < kUnits; i++) {
        words[turn] |= uint32_t{load_global<Unit>(from[i] + turn * steps[i])} << i * kUnit * 8;
      }
    }
    HEADRACE_UNROLL
    for (int turn = 0; turn < kJoinTurns; turn++) {
      store_global(task.out + first + turn * turn_bytes, words[turn]);
    }
    return;
  }
  HEADRACE_NO_UNROLL
  for (int turn = 0; turn < kJoinTurns; turn++) {
    HEADRACE_UNROLL
    for (int i = 0; i < kUnits; i++) {
      const int64_t at = first + turn * turn_bytes + i * kUnit;
      if (at >= 0 && at < task.bytes) {
        store_global(task.out + at, load_global<Unit>(from[i] + turn * steps[i]));
      }
    }
  }
}

bool moves_whole_words(const Job<JoinParams>& job) {
  bool whole = word_lead(job.out.data) == 0;
  for (const JoinParams::Part& part : job.params.parts) {
    whole &= word_lead(part.data) == 0 && part.row_bytes % kWordBytes == 0;
  }
  return whole;
}

JoinTask make_join_task(GpuQueue& gpu, const Job<JoinParams>& job, int unit, uint32_t period) {
  const auto row_bytes = static_cast<uint32_t>(job.params.row_bytes());
  const auto columns = gpu.stage<JoinColumn>(row_bytes / unit);
  JoinColumn* next = columns.host;
  for (const JoinParams::Part& part : job.params.parts) {
    for (int64_t i = 0; i < part.row_bytes; i += unit) {
      *next++ = {part.data + i, static_cast<uint32_t>(part.row_bytes)};
    }
  }
  const uint32_t threads = kJoinThreads / period * period;
  return {job.out.as<uint8_t>(),
          columns.device,
          job.params.rows * row_bytes,
          row_bytes,
          threads,
          threads * kWordBytes / row_bytes};
}

template <class Unit>
void launch_interleaving(GpuQueue& gpu, std::span<const JoinTask> tasks) {
  launch_tasks(gpu, interleave_kernel<Unit>, tasks, kJoinThreads, [](const JoinTask& task) {
    return divide_up(word_lead(task.out) + task.bytes, task.threads * kWordBytes * kJoinTurns);
  });
}

}  // namespace

void join_parts_batch(GpuQueue& gpu, std::span<const Job<JoinParams>> jobs) {
  std::vector<BytePiece> pieces;
  std::vector<JoinTask> by_bytes, by_words;
  for (const Job<JoinParams>& job : jobs) {
    const int64_t rows = job.params.rows, row_bytes = job.params.row_bytes();
    if (rows == 0 || row_bytes == 0) continue;
    const int64_t period = row_bytes / std::gcd(row_bytes, kWordBytes);  // in words
    if (rows > 1 && period <= kJoinThreads) {
      const bool whole = moves_whole_words(job);
      (whole ? by_words : by_bytes)
          .push_back(make_join_task(gpu, job, whole ? kWordBytes : 1, period));
      continue;
    }
    uint8_t* to = job.out.as<uint8_t>();
    for (const JoinParams::Part& part : job.params.parts) {
      pieces.push_back({to, part.data, part.row_bytes, {rows, row_bytes, part.row_bytes}});
      to += part.row_bytes;
    }
  }
  write_pieces_batch(gpu, pieces);
  launch_interleaving<uint8_t>(gpu, by_bytes);
  launch_interleaving<uint32_t>(gpu, by_words);
}

}  // namespace headrace::kernels
