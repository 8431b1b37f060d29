#include "kernels/copy/copy.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "core/simd_targets.h"
#include "kernels/copy/thread.h"
#include "kernels/copy_cases.h"
#include "kernels/guarded_bytes.h"

#include <hwy/targets.h>

namespace headrace::kernels {
namespace {

// Runs the GPU's threads one by one. The small limit makes it split the larger jobs.
void copy_as_gpu(const CopyJob& job) {
  const bool scales = !job.params.scale.empty() || !job.params.shift.empty();
  choose_copy(job.in.dtype, job.out.dtype, scales, [&]<class Copy>(Copy copy) {
    const CopyLaunch launch({&job, 1}, Copy::kGroup, job.in.shape.volume() % 3 ? 1 << 30 : 700);
    for (const CopyTask& task : launch.tasks) {
      for (uint32_t block = 0; block < task.blocks; block++) {
        std::vector<uint32_t> deferred;
        for (uint32_t thread = 0; thread < kCopyBlockThreads; thread++) {
          copy_regular_groups(copy, task, launch.channels.data(), block, thread,
                              [&](uint32_t group) { deferred.push_back(group); });
        }
        for (uint32_t thread = 0; thread < kCopyBlockThreads; thread++) {
          copy_deferred_groups(copy, task, launch.channels.data(), deferred.data(), deferred.size(),
                               thread);
        }
      }
    }
  });
}

class Copy : public testing::Test {
 protected:
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  // On each SIMD target and as on the GPU, against a guard page at either end.
  void check(const CopyCase& copy_case) {
    const auto run = [&](void (*kernel)(const CopyJob&), bool at_end) {
      uint8_t* in = in_.take(copy_case.input.size(), at_end);
      uint8_t* out = out_.take(copy_case.out_bytes(), at_end);
      std::ranges::copy(copy_case.input, in);
      kernel(copy_case.job(in, out));
      return out;
    };
    const std::vector<uint8_t> expected = copy_case.expected();
    const auto right = [&](const uint8_t* out) {
      return std::equal(expected.begin(), expected.end(), out) ? testing::AssertionSuccess()
                                                               : copy_case.gives(out);
    };
    for (const bool at_end : {false, true}) {
      for (const int64_t target : targets_) {
        hwy::SetSupportedTargetsForTest(target);
        ASSERT_TRUE(right(run(copy, at_end))) << hwy::TargetName(target);
      }
      ASSERT_TRUE(right(run(copy_as_gpu, at_end))) << "GPU threads";
    }
  }

  CopyCases cases_{5};

 private:
  std::vector<int64_t> targets_ = hwy::SupportedAndGeneratedTargets();
  GuardedBytes in_, out_;
};

TEST_F(Copy, ConvertsEveryPairOfTypesAtEveryLength) {
  for (int pair = 0; pair < 12 * 12 * 2; pair++) {
    for (const int64_t length : {0, 1, 7, 8, 9, 16, 17, 33, 1025}) {
      const Shape shape{length};
      CopyCase copy{shape, shape, DType{pair % 12}, DType{pair / 12 % 12},
                    CopyParams::identity(shape)};
      copy.input = cases_.data(shape, copy.in_dtype);
      cases_.add_values(copy, pair >= 12 * 12);
      ASSERT_NO_FATAL_FAILURE(check(copy));
    }
  }
}

TEST_F(Copy, MovesElementsOfEverySize) {
  for (int round = 0; round < 900; round++) {
    const DType dtype = cases_.dtype();
    ASSERT_NO_FATAL_FAILURE(check(cases_.any(round % (kMaxRank + 1), dtype, dtype, false)))
        << round;
  }
}

TEST_F(Copy, MovesAndConverts) {
  for (int round = 0; round < 1500; round++) {
    const DType in = round % 3 == 0 ? DType::kUint8 : cases_.dtype();
    const DType out = round % 2 == 0 ? DType::kFloat32 : cases_.dtype();
    ASSERT_NO_FATAL_FAILURE(check(cases_.any(round % 5, in, out, round % 7 < 4))) << round;
  }
}

TEST_F(Copy, HandlesImagesOfEveryWidth) {
  using enum DType;
  const std::pair<DType, DType> pairs[] = {
      {kUint8, kUint8}, {kUint8, kFloat16}, {kUint8, kFloat32}, {kFloat32, kFloat32}};
  for (const int64_t width : {1, 2, 5, 6, 15, 16, 17, 33, 224, 1030}) {
    for (int variant = 0; variant < 4 * 4 * 16; variant++) {
      const int64_t channels = variant % 4 + 1;
      const auto [in, out] = pairs[variant / 4 % 4];
      const bool from_planes = variant & 16, to_planes = variant & 32;
      const int64_t padded = channels + (variant & 64 ? 1 : 0);

      const CopyAxis y{from_planes ? 1 : 0, 0, 1, 0, 2}, c{from_planes ? 0 : 2, 0, 1, 0, channels};
      CopyAxis x{from_planes ? 2 : 1, 0, 1, 0, width};
      if (variant & 128) x.reverse(width);
      CopyCase copy{from_planes ? Shape{channels, 2, width} : Shape{2, width, channels},
                    to_planes ? Shape{padded, 2, width} : Shape{2, width, padded}, in, out};
      copy.params = to_planes ? CopyParams{{c, y, x}, 0} : CopyParams{{y, x, c}, 2};
      for (int64_t i = 0; i < padded; i++) {
        copy.params.fill.push_back(static_cast<float>(i + 9));
        if (in == out) continue;
        copy.params.scale.push_back(1 / static_cast<float>(57 + i));
        copy.params.shift.push_back(-2.1f + static_cast<float>(i));
      }
      copy.input = cases_.data(copy.in_shape, in);
      ASSERT_NO_FATAL_FAILURE(check(copy)) << "variant " << variant;
    }
  }
}

TEST(CopyTask, DivisorIsExact) {
  CopyCases cases(6);
  for (int round = 0; round < 100000; round++) {
    const auto value = static_cast<uint32_t>(cases.between(1, int64_t{1} << round % 31));
    const auto number = static_cast<uint32_t>(cases.between(1, INT32_MAX));
    for (const uint32_t n :
         {number, number / value * value, std::max(number / value * value, 1u) - 1}) {
      ASSERT_EQ(Divisor::of(value).divide(n), n / value);
    }
  }
}

}  // namespace
}  // namespace headrace::kernels
