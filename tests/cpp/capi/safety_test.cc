// What Headrace's C API promises beyond DALI's: no crash, hang or misread, on any number of
// threads.
#include <algorithm>
#include <mutex>
#include <random>
#include <thread>

#include "capi/client.h"

namespace headrace::client {
namespace {

TEST(CSafety, OutputsOutliveTheirPipelineUnderEveryExecutorType) {
  for (const daliExecType_t type :
       {DALI_EXEC_SIMPLE, DALI_EXEC_ASYNC_PIPELINED, DALI_EXEC_DYNAMIC}) {
    daliPipelineParams_t params{};
    DALI_SET_PARAM(params, exec_type, type);
    PipelineHandle pipeline = build(echo(), params);
    std::vector<PipelineOutputsHandle> held;
    for (int i = 0; i < 20; i++) {
      feed(pipeline, Numbers(2000, i));
      held.push_back(run(pipeline));
    }
    auto* none = held[0].get();
    EXPECT_EQ(daliPipelinePopOutputs(pipeline, &none), DALI_ERROR_OUT_OF_RANGE);
    EXPECT_EQ(none, nullptr);
    EXPECT_OK(daliReleaseUnusedMemory());
    feed(pipeline, {1});
    EXPECT_OK(daliPipelineRun(pipeline));
    pipeline.reset();
    for (int i = 19; i >= 0; i--) EXPECT_EQ(read(output(held[i], 1)), Numbers(2000, i));
  }
}

TEST(CSafety, RefusesBadBatchesWhenFed) {
  const PipelineHandle pipeline = load(echo());
  int count = 0;
  EXPECT_EQ(daliPipelineGetFeedCount(pipeline, &count, "x"), DALI_ERROR_INVALID_OPERATION);
  EXPECT_OK(daliPipelineBuild(pipeline));
  const auto is_refused = [&](int samples, int rank, daliDataType_t dtype, const char* layout) {
    const TensorListHandle list = new_list();
    EXPECT_OK(daliTensorListResize(list, samples, rank, Numbers(10, 1).data(), dtype, layout));
    return daliPipelineFeedInput(pipeline, "x", list, nullptr, kDefaultFeed, nullptr) ==
           DALI_ERROR_INVALID_ARGUMENT;
  };
  EXPECT_TRUE(is_refused(1, 1, DALI_FLOAT, "W") && error_mentions("float32"));
  EXPECT_TRUE(is_refused(1, 2, DALI_INT64, nullptr));
  EXPECT_TRUE(is_refused(1, 1, DALI_INT64, "H"));
  EXPECT_TRUE(is_refused(5, 1, DALI_INT64, "W"));
  EXPECT_FALSE(is_refused(4, 1, DALI_INT64, "W"));
}

TEST(CSafety, SharedMemoryIsDeletedAfterItsLastUser) {
  std::string log;
  int64_t value = 9;
  const int64_t size = 1;
  const PipelineHandle pipeline = build(echo());
  TensorListHandle list = new_list();
  EXPECT_EQ(daliTensorListAttachBuffer(list, 1, 1, &size, DALI_INT64, "HW", &value, nullptr,
                                       logging_deleter(log)),
            DALI_ERROR_INVALID_ARGUMENT);
  EXPECT_OK(daliTensorListAttachBuffer(list, 1, 1, &size, DALI_INT64, "W", &value, nullptr,
                                       logging_deleter(log)));
  EXPECT_OK(daliPipelineFeedInput(pipeline, "x", list, nullptr, DALI_FEED_INPUT_NO_COPY, nullptr));
  list.reset();
  list = output(run(pipeline));
  EXPECT_EQ(data_of(list), &value);
  EXPECT_EQ(log, "");
  list.reset();
  EXPECT_EQ(log, "bc");
}

TEST(CSafety, ALayoutStaysOnlyWhileItFits) {
  daliTensor_h raw = nullptr;
  EXPECT_OK(daliTensorCreate(&raw, kHost));
  const TensorHandle tensor(raw);
  int64_t shape[] = {1, 2}, values[] = {5, 6}, copy[2] = {};
  const char* layout = nullptr;
  EXPECT_OK(daliTensorResize(tensor, 2, shape, DALI_INT64, "HW"));
  EXPECT_OK(daliTensorAttachBuffer(tensor, 2, shape, DALI_INT64, nullptr, values, {}));
  EXPECT_OK(daliTensorGetLayout(tensor, &layout));
  EXPECT_STREQ(layout, "HW");
  EXPECT_OK(daliTensorResize(tensor, 1, shape + 1, DALI_INT64, nullptr));
  EXPECT_OK(daliTensorGetLayout(tensor, &layout));
  EXPECT_EQ(layout, nullptr);
  EXPECT_OK(daliTensorCopyOut(tensor, copy, kHost, nullptr, DALI_COPY_DEFAULT));
  EXPECT_EQ(copy[1], 6);
  cudaEvent_t event = nullptr;
  EXPECT_EQ(daliTensorGetReadyEvent(tensor, &event), DALI_NO_DATA);
  shape[0] = shape[1] = int64_t{1} << 40;
  EXPECT_EQ(daliTensorResize(tensor, 2, shape, DALI_INT64, nullptr), DALI_ERROR_OUT_OF_MEMORY);
}

// Every thread feeds and pops, and reads and releases outputs that others have popped.
TEST(CSafety, ManyThreadsFeedPopAndRelease) {
  constexpr int kThreads = 8, kRounds = 150, kHeld = 16;
  PipelineHandle pipeline = build(echo());
  std::mutex mutex;
  std::vector<PipelineOutputsHandle> held(kHeld);
  Numbers seen;
  const auto release = [&](PipelineOutputsHandle outputs) {
    if (!outputs) return;
    const TensorListHandle fed = output(outputs, 0), copy = output(outputs, 1);
    outputs.reset();
    const Numbers values = read(copy);
    EXPECT_EQ(values, Numbers(1000 + values[0] % 7, values[0]));
    EXPECT_EQ(values, read(fed));
    const std::lock_guard lock(mutex);
    seen.push_back(values[0]);
  };
  const auto serve = [&](int thread) {
    std::mt19937 random(thread);
    for (int id = thread * kRounds; id < (thread + 1) * kRounds; id++) {
      feed(pipeline, Numbers(1000 + id % 7, id));
      PipelineOutputsHandle outputs = run(pipeline);
      if (id % 50 == 0) daliReleaseUnusedMemory();
      std::unique_lock lock(mutex);
      std::swap(outputs, held[random() % kHeld]);
      lock.unlock();
      release(std::move(outputs));
    }
  };
  std::vector<std::jthread> threads(kThreads);
  for (int i = 0; i < kThreads; i++) threads[i] = std::jthread(serve, i);
  threads.clear();
  pipeline.reset();
  for (PipelineOutputsHandle& outputs : held) release(std::move(outputs));

  Numbers expected(kThreads * kRounds);
  std::iota(expected.begin(), expected.end(), 0);
  std::ranges::sort(seen);
  EXPECT_EQ(seen, expected);
}

}  // namespace
}  // namespace headrace::client
