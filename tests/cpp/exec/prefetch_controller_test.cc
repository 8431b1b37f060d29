#include "exec/prefetch_controller.h"

#include <gtest/gtest.h>

namespace headrace {
namespace {

PrefetchController after(int pops, int starved_one_in, int depth,
                         PrefetchController::Footprint bytes) {
  PrefetchController controller;
  for (int i = 0; i < pops; i++) controller.note_pop(i % starved_one_in == 0, depth, bytes);
  return controller;
}

TEST(PrefetchController, GrowsOnlyWhileTheConsumerMostlyWaits) {
  EXPECT_EQ(after(6, 1, 2, {100, 1000}).extra(), 2);
  EXPECT_EQ(after(100, 2, 2, {100, 1000}).extra(), 0);
}

TEST(PrefetchController, IsBoundedInCountAndInBytes) {
  EXPECT_EQ(after(100, 1, 2, {100, 1000}).extra(), PrefetchController::kMostInFlight - 2);
  EXPECT_EQ(after(100, 1, 2, {1'000'000'000, 3'000'000'000}).extra(), 0);
  EXPECT_EQ(after(100, 1, 50, {100, 1000}).extra(), 0);
}

TEST(PrefetchController, OnlyReadsAheadWhereGpuSlotsAreDear) {
  const PrefetchController controller = after(100, 1, 2, {70'000'000, 3'000'000'000});
  EXPECT_EQ(controller.extra(), 3);
  EXPECT_EQ(controller.gpu_slots(), 2);
}

}  // namespace
}  // namespace headrace
