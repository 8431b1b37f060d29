#include "kernels/arithmetic/bytes.h"

#include <array>
#include <vector>

#include "kernels/arithmetic/element.h"
#include "kernels/common/byte_groups.cuh"
#include "kernels/common/task_grid.cuh"

namespace headrace::kernels::arithmetic {
namespace {

struct ByteOperand {
  const uint8_t* data;
  bool is_scalar;

  __device__ ByteGroup load(int32_t offset, int32_t size) const {
    if (!is_scalar) return load_byte_group(data, offset, size);
    const uint32_t word = *data * 0x01010101u;
    return {{word, word, word, word}};
  }
};

template <Function kFunction>
struct ByteTask {
  ByteOperand left, right;
  uint8_t* out;
  int32_t size;

  __host__ __device__ int64_t items() const { return count_groups(kernels::lead_of(out), size); }

  __device__ void operator()(int64_t item) const {
    const int32_t offset = static_cast<int32_t>(item) * kGroupBytes - kernels::lead_of(out);
    const ByteGroup a = left.load(offset, size), b = right.load(offset, size);
    ByteGroup results{};
    HEADRACE_UNROLL
    for (int i = 0; i < kGroupBytes; i++) {
      const int shift = i % 4 * 8;
      const uint32_t x = a.words[i / 4] >> shift & 255, y = b.words[i / 4] >> shift & 255;
      results.words[i / 4] |= (apply<kFunction>(x, y, y) & 255) << shift;
    }
    store_byte_group(out, offset, size, results);
  }
};

template <Function kFunction>
bool try_function(GpuQueue& gpu, std::span<const ArithmeticJob> jobs) {
  if (jobs[0].signature.function != kFunction) return false;
  std::vector<ByteTask<kFunction>> tasks;
  for (const ArithmeticJob& job : jobs) {
    const auto size = static_cast<int32_t>(job.out.shape.volume());
    std::array<ByteOperand, 2> operands{};
    for (int i = 0; i < 2; i++) {
      const int64_t volume = job.operands[i].shape.volume();
      if (volume != size && volume != 1) return false;
      operands[i] = {job.operands[i].as<const uint8_t>(), volume == 1};
    }
    tasks.push_back({operands[0], operands[1], job.out.as<uint8_t>(), size});
  }
  launch_items<ByteTask<kFunction>>(gpu, tasks);
  return true;
}

template <Function... kFunctions>
bool try_functions(GpuQueue& gpu, std::span<const ArithmeticJob> jobs) {
  return (try_function<kFunctions>(gpu, jobs) || ...);
}

}  // namespace

bool try_compute_bytes(GpuQueue& gpu, std::span<const ArithmeticJob> jobs) {
  using enum Function;
  return jobs[0].signature.work == DType::kUint8 &&
         try_functions<kAdd, kSub, kMul, kMin, kMax, kBitAnd, kBitOr, kBitXor>(gpu, jobs);
}

}  // namespace headrace::kernels::arithmetic
