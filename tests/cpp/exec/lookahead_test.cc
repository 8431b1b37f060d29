#include "exec/lookahead.h"

#include <gtest/gtest.h>

namespace headrace {
namespace {

int extra_after(int pops, int starved_one_in, int depth, size_t bytes) {
  Lookahead lookahead;
  for (int i = 0; i < pops; i++) lookahead.note_pop(i % starved_one_in == 0, depth, bytes);
  return lookahead.extra();
}

TEST(Lookahead, GrowsOnlyWhileTheConsumerMostlyWaits) {
  EXPECT_EQ(extra_after(6, 1, 2, 1000), 2);
  EXPECT_EQ(extra_after(100, 2, 2, 1000), 0);
}

TEST(Lookahead, IsBoundedInCountAndInBytes) {
  EXPECT_EQ(extra_after(100, 1, 2, 1000), Lookahead::kMostInFlight - 2);
  EXPECT_EQ(extra_after(100, 1, 2, 300'000'000), 3);
  EXPECT_EQ(extra_after(100, 1, 2, 3'000'000'000), 0);
  EXPECT_EQ(extra_after(100, 1, 50, 1000), 0);
}

}  // namespace
}  // namespace headrace
