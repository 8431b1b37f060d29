#include "kernels/arithmetic/task.h"

#include "kernels/arithmetic/spread.h"
#include "kernels/common/divisor.h"

namespace headrace::kernels::arithmetic {
namespace {

uint32_t lead_of(const View& view) {
  return reinterpret_cast<uintptr_t>(view.data) / size_of(view.dtype) % kRunLength;
}

TaskOperand describe(const View& operand, const View& out) {
  const Spread spread(operand.shape, out.shape);
  const bool is_dense = operand.shape.volume() == out.shape.volume();
  TaskOperand result{operand.data, operand.dtype, is_dense && lead_of(operand) == lead_of(out),
                     spread.rank};
  for (int i = 0; i < spread.rank; i++) {
    result.axes[i] = {Divisor::of(spread.axes[i].extent),
                      static_cast<uint32_t>(spread.axes[i].stride)};
  }
  return result;
}

}  // namespace

Launch::Launch(std::span<const ArithmeticJob> jobs) {
  tasks.reserve(jobs.size());
  for (const ArithmeticJob& job : jobs) {
    if (job.out.shape.volume() == 0) continue;
    Task task{.out = job.out.data,
              .dtype = job.out.dtype,
              .function = job.signature.function,
              .arity = info(job.signature.function).arity,
              .volume = static_cast<uint32_t>(job.out.shape.volume()),
              .lead = lead_of(job.out),
              .first_block = static_cast<uint32_t>(task_of_block.size())};
    for (int i = 0; i < task.arity; i++) task.operands[i] = describe(job.operands[i], job.out);
    const uint32_t blocks = (task.lead + task.volume + kBlockElements - 1) / kBlockElements;
    task_of_block.insert(task_of_block.end(), blocks, static_cast<uint32_t>(tasks.size()));
    tasks.push_back(task);
  }
}

}  // namespace headrace::kernels::arithmetic
