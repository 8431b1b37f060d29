#include "kernels/common/simd_target.h"

#include <gtest/gtest.h>

#include "core/simd_targets.h"

#include <hwy/targets.h>

namespace headrace::kernels {
namespace {

// The other tests would pass on the plain loops too.
TEST(SimdTarget, IsTheBestThatTheKernelsAreWrittenFor) {
  const int64_t supported = hwy::SupportedTargets();
  if (HWY_ARCH_ARM_A64) {
    EXPECT_TRUE(HEADRACE_HAS_VECTORS);
    EXPECT_EQ(HWY_TARGETS, HWY_STATIC_TARGET);
    EXPECT_STREQ(simd_target(), "NEON");
  } else if ((supported & HWY_AVX2) != 0) {
    EXPECT_STREQ(simd_target(), (supported & HWY_AVX3) != 0 ? "AVX3" : "AVX2");
  } else {
    GTEST_SKIP() << "this CPU has no such vectors";
  }
}

}  // namespace
}  // namespace headrace::kernels
