#include "exec/lookahead.h"

#include <gtest/gtest.h>

namespace headrace {
namespace {

Lookahead after(int pops, int starved_one_in, int depth, Lookahead::Footprint bytes) {
  Lookahead lookahead;
  for (int i = 0; i < pops; i++) lookahead.note_pop(i % starved_one_in == 0, depth, bytes);
  return lookahead;
}

TEST(Lookahead, GrowsOnlyWhileTheConsumerMostlyWaits) {
  EXPECT_EQ(after(6, 1, 2, {100, 1000}).extra(), 2);
  EXPECT_EQ(after(100, 2, 2, {100, 1000}).extra(), 0);
}

TEST(Lookahead, IsBoundedInCountAndInBytes) {
  EXPECT_EQ(after(100, 1, 2, {100, 1000}).extra(), Lookahead::kMostInFlight - 2);
  EXPECT_EQ(after(100, 1, 2, {1'000'000'000, 3'000'000'000}).extra(), 0);
  EXPECT_EQ(after(100, 1, 50, {100, 1000}).extra(), 0);
}

TEST(Lookahead, OnlyReadsAheadWhereSeatsAreDear) {
  const Lookahead lookahead = after(100, 1, 2, {70'000'000, 3'000'000'000});
  EXPECT_EQ(lookahead.extra(), 3);
  EXPECT_EQ(lookahead.seats(), 2);
}

}  // namespace
}  // namespace headrace
