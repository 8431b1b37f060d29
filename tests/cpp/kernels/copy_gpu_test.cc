#include <gtest/gtest.h>

#include <algorithm>

#include "gpu_test.h"
#include "kernels/copy/copy.h"
#include "kernels/copy_cases.h"

namespace headrace::kernels {
namespace {

class CopyGpu : public GpuTest {
 protected:
  // Packs inputs and outputs with a gap of one element, so that they have every alignment.
  void check(const std::vector<CopyCase>& batch) {
    constexpr uint8_t kJunk = 0xA5;
    const size_t in_gap = size_of(batch[0].in_dtype), out_gap = size_of(batch[0].out_dtype);
    std::vector<uint8_t> inputs;
    size_t out_bytes = 0;
    for (const CopyCase& copy : batch) {
      inputs.insert(inputs.end(), copy.input.begin(), copy.input.end());
      inputs.resize(inputs.size() + in_gap);
      out_bytes += copy.out_bytes() + out_gap;
    }
    const uint8_t* in = queue().upload<uint8_t>(inputs);
    const auto outputs = queue().stage<uint8_t>(out_bytes);
    std::fill_n(outputs.host, out_bytes, kJunk);

    std::vector<CopyJob> jobs;
    uint8_t* out = outputs.device;
    for (const CopyCase& copy : batch) {
      jobs.push_back(copy.job(in, out));
      in += copy.input.size() + in_gap;
      out += copy.out_bytes() + out_gap;
    }
    copy_batch(queue(), jobs);

    const std::vector<uint8_t> results = download(outputs.device, out_bytes);
    const uint8_t* result = results.data();
    for (const CopyCase& copy : batch) {
      ASSERT_TRUE(copy.gives(result));
      ASSERT_EQ(std::count(result + copy.out_bytes(), result + copy.out_bytes() + out_gap, kJunk),
                out_gap);
      result += copy.out_bytes() + out_gap;
    }
    queue().reset();
  }

  void check_random(int size, int rank, DType in, DType out, bool scales) {
    std::vector<CopyCase> batch(size);
    for (CopyCase& copy : batch) copy = cases_.any(rank, in, out, scales);
    check(batch);
  }

  CopyCases cases_{7};
};

TEST_F(CopyGpu, ConvertsEveryPairOfTypes) {
  for (int pair = 0; pair < 12 * 12 * 2; pair++) {
    ASSERT_NO_FATAL_FAILURE(
        check_random(16, 3, DType{pair % 12}, DType{pair / 12 % 12}, pair >= 12 * 12));
  }
}

TEST_F(CopyGpu, MovesElementsAtEveryRank) {
  for (const DType dtype : {DType::kUint8, DType::kFloat16, DType::kInt32, DType::kFloat64}) {
    for (int rank = 0; rank <= kMaxRank; rank++) {
      ASSERT_NO_FATAL_FAILURE(check_random(40, rank, dtype, dtype, false));
    }
  }
}

TEST_F(CopyGpu, SpreadsLargeSamplesOverBlocks) {
  for (const DType out : {DType::kUint8, DType::kFloat16}) {
    std::vector<CopyCase> batch(24);
    for (CopyCase& copy : batch) {
      copy = cases_.geometry({cases_.between(100, 600), cases_.between(100, 300), 3}, true);
      copy.out_dtype = out;
      copy.input = cases_.data(copy.in_shape, copy.in_dtype);
      cases_.add_values(copy, out != DType::kUint8);
    }
    ASSERT_NO_FATAL_FAILURE(check(batch));
  }
}

TEST_F(CopyGpu, AcceptsABatchOfEmptySamples) {
  const Shape shape{0, 3};
  check({{shape, shape, DType::kUint8, DType::kFloat32, CopyParams::identity(shape)}});
}

}  // namespace
}  // namespace headrace::kernels
