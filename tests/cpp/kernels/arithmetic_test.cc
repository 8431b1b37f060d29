// The GPU's threads, run on the host, must give the bytes that the CPU's loops give. The Python
// tests compare those with NumPy.
#include "kernels/arithmetic/arithmetic.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <deque>
#include <random>
#include <vector>

#include "core/convert.h"
#include "kernels/arithmetic/thread.h"

namespace headrace::kernels::arithmetic {
namespace {

constexpr size_t kMargin = 64;

class Cases {
 public:
  int below(int count) { return static_cast<int>(random_() % count); }

  // Starts at any element of an aligned run, between margins of zeros.
  View tensor(const Shape& shape, DType dtype, int lead) {
    View view{nullptr, shape, dtype};
    auto& memory = memory_.emplace_back(view.bytes() + 4 * kMargin);
    const size_t skip = 2 * kMargin - reinterpret_cast<uintptr_t>(memory.data()) % kMargin;
    view.data = memory.data() + skip + lead * size_of(dtype);
    return view;
  }

  View operand(const Shape& out, DType dtype, int lead) {
    Shape shape;
    const bool is_dense = below(2) == 0;
    for (int axis = is_dense ? 0 : below(out.rank() + 1); axis < out.rank(); axis++) {
      shape.push_back(is_dense || below(2) == 0 ? out[axis] : 1);
    }
    const View view = tensor(shape, dtype, below(4) == 0 ? below(4) : lead);
    visit_dtype(dtype, [&]<class T>(T) {
      for (int64_t i = 0; i < shape.volume(); i++) {
        // Mostly small numbers, and some that saturate to the type's limits.
        const double size = below(8) == 0 ? 1e30 : 0.75;
        view.as<T>()[i] = convert<T>((below(21) - 10) * size);
      }
    });
    return view;
  }

  Shape shape() {
    constexpr int64_t kExtents[] = {1, 2, 3, 3, 5, 37, 130};
    Shape result;
    for (int rank = below(5); rank > 0 && result.volume() < 300; rank--) {
      result.push_back(below(40) == 0 ? 0 : kExtents[below(std::size(kExtents))]);
    }
    return result;
  }

 private:
  std::mt19937 random_{7};
  std::deque<std::vector<uint8_t>> memory_;
};

void run_threads(const ArithmeticJob& job) {
  const Launch work({&job, 1});
  choose_thread(job.signature, [&]<class Thread>(Thread) {
    for (uint32_t block = 0; block < work.task_of_block.size(); block++) {
      for (uint32_t thread = 0; thread < kBlockThreads; thread++) {
        Thread::run(work.tasks[0], block, thread);
      }
    }
  });
}

// The CPU has vector forms of exp, sin and the like, which round in their own way.
void forgive_rounding(const View& found, const View& expected) {
  visit_dtype(found.dtype, [&]<class T>(T) {
    const double share = std::is_same_v<T, Half> ? 1e-3 : 1e-6;
    for (int64_t i = 0; i < found.shape.volume(); i++) {
      const auto a = convert<double>(found.as<T>()[i]), b = convert<double>(expected.as<T>()[i]);
      if (std::abs(a - b) <= share * std::abs(a)) found.as<T>()[i] = expected.as<T>()[i];
    }
  });
}

TEST(Arithmetic, GpuThreadsAgreeWithTheCpu) {
  Cases cases;
  int checked = 0;
  for (int round = 0; round < 3000; round++) {
    const auto function = static_cast<Function>(round % (kNumFunctions - 1));
    std::vector<DType> dtypes(info(function).arity);
    for (DType& dtype : dtypes) dtype = static_cast<DType>(cases.below(12));
    ArithmeticJob job;
    try {
      job.signature = Signature::of(function, dtypes);
    } catch (const Error&) {
      continue;
    }
    const Shape shape = cases.shape();
    const int lead = cases.below(4);
    for (size_t i = 0; i < dtypes.size(); i++) {
      job.operands[i] = cases.operand(shape, dtypes[i], lead);
    }
    const View expected = job.out = cases.tensor(shape, job.signature.result, lead);
    compute(job);
    job.out = cases.tensor(shape, job.signature.result, lead);
    run_threads(job);
    if (job.signature.work == DType::kFloat32 && info(function).is_costly) {
      forgive_rounding(job.out, expected);
    }
    ASSERT_EQ(std::memcmp(expected.as<uint8_t>() - kMargin, job.out.as<uint8_t>() - kMargin,
                          expected.bytes() + 2 * kMargin),
              0)
        << info(function).name << " of " << to_string(dtypes[0]) << " and "
        << to_string(dtypes.back()) << ", shape " << to_string(shape);
    checked++;
  }
  EXPECT_GT(checked, 2500);
}

}  // namespace
}  // namespace headrace::kernels::arithmetic
