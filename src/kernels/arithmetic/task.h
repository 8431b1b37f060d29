// An element-wise job as GPU threads see it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/arithmetic/arithmetic.h"
#include "kernels/common/divisor.h"

namespace headrace::kernels::arithmetic {

constexpr uint32_t kBlockThreads = 256;
constexpr uint32_t kRunLength = 4;  // neighbouring elements, which one instruction moves
constexpr uint32_t kRunsPerThread = 2;
constexpr uint32_t kBlockElements = kBlockThreads * kRunsPerThread * kRunLength;

struct TaskOperand {
  struct Axis {
    Divisor extent;
    uint32_t stride;
  };

  const void* data;
  DType dtype;
  bool is_aligned;  // not broadcast, and its runs are aligned where the output's are
  int32_t rank;
  Axis axes[kMaxRank];  // as in Spread
};

struct alignas(16) Task {
  void* out;
  DType dtype;
  Function function;
  int32_t arity;
  uint32_t volume;
  uint32_t lead;  // elements from the start of the first aligned run to `out`
  uint32_t first_block;
  TaskOperand operands[kMaxOperands];
};

struct Launch {
  explicit Launch(std::span<const ArithmeticJob> jobs);

  std::vector<Task> tasks;
  std::vector<uint32_t> task_of_block;
};

}  // namespace headrace::kernels::arithmetic
