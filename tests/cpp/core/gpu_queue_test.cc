#include "gpu_test.h"

namespace headrace {
namespace {

using GpuQueueTest = GpuTest;

TEST_F(GpuQueueTest, StagesNothingInScratchThatQueuedLaunchesStillUse) {
  constexpr size_t kBytes = 4 << 20;
  const uint8_t* released = queue().scratch<uint8_t>(kBytes).data();
  EXPECT_NE(queue().stage<uint8_t>(kBytes).device, released);
}

}  // namespace
}  // namespace headrace
