#include "kernels/random/random.h"

#include "gpu_test.h"

namespace headrace::kernels {
namespace {

using RandomOnGpu = GpuTest;

TEST_F(RandomOnGpu, GivesTheSameBytesAsTheCpu) {
  const auto few = std::make_shared<const std::vector<float>>(std::vector{-2.5f, 0.f, 300.f});
  const auto one = std::make_shared<const std::vector<float>>(std::vector{7.f});
  const Distribution choice{.kind = Distribution::kChoice};
  const std::vector<std::pair<int64_t, RandomParams>> samples = {
      {20'001, {{.low = -300.7f, .high = 1000.1f}, {}, {1, 0}}},
      {0, {{.low = 0, .high = 1}, {}, {1, 1}}},
      {257, {choice, few, {1, 2}}},
      {100, {choice, few, {1, 3}}},
      {1, {choice, one, {1, 4}}},
      {999, {{.kind = Distribution::kBernoulli, .probability = 0.3f}, {}, {2, 5}}}};

  for (int type = 0; is_element_type(DType{type}); type++) {
    std::vector<Job<RandomParams>> jobs;
    std::vector<Array<uint8_t>> memory;
    for (const auto& [count, params] : samples) {
      memory.push_back(queue().scratch<uint8_t>(count * size_of(DType{type})));
      jobs.push_back({{}, {memory.back().data(), {count}, DType{type}}, params});
    }
    fill_random_batch(queue(), jobs);

    for (Job<RandomParams> job : jobs) {
      const auto from_gpu = download(job.out.as<uint8_t>(), job.out.bytes());
      std::vector<uint8_t> from_cpu(job.out.bytes());
      job.out.data = from_cpu.data();
      fill_random(job);
      EXPECT_TRUE(from_gpu == from_cpu) << to_string(job.out.dtype) << ", " << from_cpu.size();
    }
  }
}

}  // namespace
}  // namespace headrace::kernels
