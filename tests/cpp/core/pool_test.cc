#include "core/pool.h"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cstring>

#include "pipeline_builder.h"

namespace headrace {
namespace {

constexpr size_t kMegabyte = 1 << 20;

bool is_mapped(void* page) { return msync(page, 1, MS_ASYNC) == 0; }

TEST(Pool, ReusesABlockOnlyOnceItIsReleased) {
  const auto pool = Pool::make(Place::host());
  BufferPtr first = pool->acquire(kMegabyte);
  const BufferPtr second = pool->acquire(kMegabyte);
  const void* address = first->data();
  EXPECT_NE(second->data(), address);
  first.reset();
  EXPECT_EQ(pool->acquire(kMegabyte - 1000)->data(), address);
}

TEST(Pool, FreesAHugeBlockThatLaterRoundsDoNotNeed) {
  const auto pool = Pool::make(Place::host());
  void* huge = pool->acquire(64 * kMegabyte)->data();
  void* usual = pool->acquire(kMegabyte)->data();
  EXPECT_TRUE(is_mapped(huge));
  for (int round = 0; round < 100; round++) {
    ASSERT_EQ(pool->acquire(kMegabyte)->data(), usual);
    pool->end_round();
  }
  EXPECT_FALSE(is_mapped(huge));
}

TEST(Pool, ABufferOutlivesItsClosedPool) {
  auto pool = Pool::make(Place::host());
  BufferPtr buffer = pool->acquire(kMegabyte);
  void* address = buffer->data();
  pool->close();
  pool.reset();
  std::memset(address, 1, kMegabyte);
  buffer.reset();
  EXPECT_FALSE(is_mapped(address));
}

TEST(Pool, RunningOutSaysWhatToLower) {
  EXPECT_TRUE(fails_with("lower batch_size", [] { scratch<char>(size_t{1} << 60); }));
}

}  // namespace
}  // namespace headrace
