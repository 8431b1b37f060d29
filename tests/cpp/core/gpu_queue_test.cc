#include <numeric>
#include <random>
#include <thread>

#include "gpu_test.h"

namespace headrace {
namespace {

using GpuQueueTest = GpuTest;

TEST_F(GpuQueueTest, StagesNothingInScratchThatQueuedLaunchesStillUse) {
  constexpr size_t kBytes = 4 << 20;
  const uint8_t* released = queue().scratch<uint8_t>(kBytes).data();
  EXPECT_NE(queue().stage<uint8_t>(kBytes).device, released);
}

std::vector<uint32_t> counting_from(uint32_t first, size_t count) {
  std::vector<uint32_t> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

TEST_F(GpuQueueTest, DeliversWhatThreadsStageAtOnceAsBatchesGrow) {
  struct Upload {
    std::vector<uint32_t> values;
    const uint32_t* device;
  };
  std::mt19937 random(1);
  for (const size_t most : {100, 60'000, 60'000, 200'000, 100}) {
    std::vector<Upload> uploads(64);
    for (Upload& each : uploads) each.values = counting_from(random(), random() % most);
    std::vector<std::jthread> threads;
    for (size_t first = 0; first < uploads.size(); first += 16) {
      threads.emplace_back([&, mine = std::span(uploads).subspan(first, 16)] {
        for (Upload& each : mine) each.device = queue().upload<uint32_t>(each.values);
      });
    }
    threads.clear();
    for (const auto& [values, device] : uploads) ASSERT_EQ(download(device, values.size()), values);
    queue().reset();
  }
}

TEST_F(GpuQueueTest, SendsTheRestAfterWhatWentAhead) {
  for (const size_t count : {0, 5, 3000, 1'000'000}) {
    const auto early = counting_from(1, 1001), late = counting_from(7, count);
    const uint32_t* first = queue().upload<uint32_t>(early);
    queue().send_ahead();
    const uint32_t* second = queue().upload<uint32_t>(late);
    EXPECT_EQ(download(second, count), late);
    EXPECT_EQ(download(first, early.size()), early);
    queue().reset();
  }
}

TEST_F(GpuQueueTest, ReusesStagedMemoryOnlyIfNobodyOwnsIt) {
  int* first = queue().stage<int>(1).host;
  queue().reset();
  ASSERT_EQ(queue().stage<int>(1).host, first);
  const BufferPtr owner = queue().owner_of(first);
  *first = 5;
  queue().reset();
  *queue().stage<int>(1).host = 6;
  EXPECT_EQ(*first, 5);
}

TEST_F(GpuQueueTest, GivesBackStagedMemoryThatOneHugeBatchTook) {
  queue().stage<uint8_t>(40 << 20);
  for (int round = 0; round < 100; round++) {
    queue().reset();
    queue().stage<uint8_t>(1000);
  }
  EXPECT_LE(queue().staging().bytes_held(), 1U << 20);
}

TEST_F(GpuQueueTest, ReplacesScratchThatBatchesHaveOutgrownButNotWhileLaunchesMayUseIt) {
  constexpr size_t kMegabyte = 1 << 20;
  for (const size_t megabytes : {20, 24, 20, 30, 24}) {
    queue().scratch<uint8_t>(megabytes * kMegabyte);
    queue().reset();
  }
  EXPECT_LT(queue().device_pool().bytes(), 36 * kMegabyte);
  queue().scratch<uint8_t>(30 * kMegabyte);
  queue().scratch<uint8_t>(40 * kMegabyte);
  EXPECT_GE(queue().device_pool().bytes(), 70 * kMegabyte);
}

}  // namespace
}  // namespace headrace
