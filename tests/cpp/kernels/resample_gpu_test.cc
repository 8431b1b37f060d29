#include <span>
#include <vector>

#include "gpu_test.h"
#include "kernels/resample_reference.h"

namespace headrace::kernels::resample_test {
namespace {

bool has_exact_weights(const Case& test) {
  return std::ranges::none_of(test.job.params.axes, [](const ResampleAxis& axis) {
    return axis.filter == Interpolation::kGaussian;
  });
}

class ResampleGpu : public GpuTest {
 protected:
  // Each buffer is an allocation of its own, so that compute-sanitizer sees any access past it.
  static std::shared_ptr<uint8_t> allocate(size_t bytes) {
    return {static_cast<uint8_t*>(gpu::allocate_device(bytes)), gpu::free_device};
  }

  void expect_cpu_results(const std::vector<Case>& batch) {
    std::vector<ResampleJob> jobs;
    std::vector<std::shared_ptr<uint8_t>> buffers;
    for (const Case& test : batch) {
      ResampleJob& job = jobs.emplace_back(test.job);
      const size_t skew = jobs.size() % 4 * size_of(job.in.dtype);
      job.in.data = buffers.emplace_back(allocate(skew + job.in.bytes())).get() + skew;
      job.out.data = buffers.emplace_back(allocate(job.out.bytes())).get();
      gpu::copy(job.in.data, test.input.data(), test.input.size(), queue().stream());
    }
    resample_batch(queue(), jobs);

    for (size_t i = 0; i < batch.size(); i++) {
      SCOPED_TRACE(i);
      const View& out = jobs[i].out;
      const Bytes actual = download(out.as<uint8_t>(), out.bytes()), expected = batch[i].run();
      if (has_exact_weights(batch[i])) {
        EXPECT_TRUE(actual == expected);
      } else if (batch[i].job.finish.scale.empty() && out.dtype == batch[i].job.params.dtype) {
        // The devices' exponentials differ in the last bit.
        EXPECT_LE(
            largest_difference(as_doubles(actual, out.dtype), as_doubles(expected, out.dtype)), 1);
      }
    }
    queue().reset();
  }
};

TEST_F(ResampleGpu, Images) {
  for (int kind = 0; kind < 10; kind++) {
    SCOPED_TRACE(kind);
    CaseMaker maker(kind);
    std::vector<Case> batch(50);
    for (Case& test : batch) {
      test = kind < 8 ? maker.finished(maker.image(), kind) : maker.image();
    }
    expect_cpu_results(batch);
  }
}

TEST_F(ResampleGpu, LargeFactors) {
  CaseMaker maker(1);
  std::vector<Case> batch;
  for (int i = 0; i < 6; i++) {
    batch.push_back(maker.make({601, 2003, 3}, 0, {19, 50}, DType::kUint8, DType::kUint8));
    batch.push_back(maker.make({19, 50, 3}, 0, {301, 1203}, DType::kUint8, DType::kUint8));
  }
  expect_cpu_results(batch);
}

TEST_F(ResampleGpu, AnyTypeAndLayout) {
  for (int kind = 0; kind < 60; kind++) {
    SCOPED_TRACE(kind);
    CaseMaker maker(kind);
    std::vector<Case> batch(6);
    for (Case& test : batch) {
      test = kind % 3 == 0 ? maker.finished(maker.anything(kind), kind / 3) : maker.anything(kind);
    }
    expect_cpu_results(batch);
  }
}

}  // namespace
}  // namespace headrace::kernels::resample_test
