// The C API on a GPU. Streams are kept busy, so that a missing wait shows as wrong data.
#include <cuda_runtime_api.h>

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <thread>

#include "capi/client.h"
#include "codecs/images.h"

namespace headrace::client {
namespace {

constexpr daliBufferPlacement_t kGpu{DALI_STORAGE_GPU, 0, false};
constexpr int64_t kCount = 1 << 16;
constexpr size_t kBytes = kCount * sizeof(int64_t);

class CStreams : public testing::Test {
 protected:
  void SetUp() override {
    if (gpu::device_count() == 0) GTEST_SKIP() << "no GPU";
    owner_ = gpu::make_stream();
    stream = owner_.get();
  }

  void stall() const {
    cudaLaunchHostFunc(
        stream, [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(100)); },
        nullptr);
  }

  static TensorListHandle on_gpu() {
    TensorListHandle list = new_list(kGpu);
    EXPECT_OK(daliTensorListResize(list, 1, 1, &kCount, DALI_INT64, "W"));
    cudaMemset(data_of(list), 0, kBytes);
    cudaStreamSynchronize(nullptr);
    return list;
  }

  // Every value becomes -1, but only after a while.
  void write_late(daliTensorList_h list) const {
    stall();
    cudaMemsetAsync(data_of(list), 0xff, kBytes, stream);
  }

  cudaStream_t stream = nullptr;

 private:
  std::shared_ptr<CUstream_st> owner_;
};

TEST_F(CStreams, FeedingWaitsForTheProducer) {
  const PipelineHandle pipeline = build(echo(Device::kGpu));
  enum Way { kArgument, kOwnStream, kReadyEvent };
  for (const auto flags : {DALI_FEED_INPUT_FORCE_COPY, DALI_FEED_INPUT_NO_COPY}) {
    for (const Way way : {kArgument, kOwnStream, kReadyEvent}) {
      const TensorListHandle list = on_gpu();
      write_late(list);
      if (way == kOwnStream) daliTensorListSetStream(list, &stream, false);
      if (way == kReadyEvent) {
        cudaEvent_t event = nullptr;
        EXPECT_OK(daliTensorListGetOrCreateReadyEvent(list, &event));
        cudaEventRecord(event, stream);
      }
      EXPECT_OK(daliPipelineFeedInput(pipeline, "x", list, nullptr, flags,
                                      way == kArgument ? &stream : nullptr));
      EXPECT_TRUE(read(output(run(pipeline), 1)) == Numbers(kCount, -1)) << flags << " " << way;
    }
  }
}

TEST_F(CStreams, OutputsAreNotReusedWhileAStreamReadsThem) {
  const PipelineHandle pipeline = build(echo(Device::kGpu));
  for (const bool is_async : {true, false}) {
    const TensorListHandle copy = on_gpu();
    feed(pipeline, Numbers(kCount, 1));
    EXPECT_OK(daliPipelineRun(pipeline));
    daliPipelineOutputs_h outputs = nullptr;
    if (is_async) {
      EXPECT_OK(daliPipelinePopOutputsAsync(pipeline, &outputs, stream));
      stall();
      cudaMemcpyAsync(data_of(copy), data_of(output(outputs, 1)), kBytes, cudaMemcpyDefault,
                      stream);
    } else {
      EXPECT_OK(daliPipelinePopOutputs(pipeline, &outputs));
      stall();
      EXPECT_OK(daliTensorListCopyOut(output(outputs, 1), data_of(copy), kGpu, &stream,
                                      DALI_COPY_DEFAULT));
    }
    EXPECT_OK(daliPipelineOutputsDestroy(outputs));
    for (int i = 0; i < 4; i++) {
      feed(pipeline, Numbers(kCount, 2));
      run(pipeline);
    }
    cudaStreamSynchronize(stream);
    EXPECT_TRUE(read(copy) == Numbers(kCount, 1)) << is_async;
  }
}

TEST_F(CStreams, TheHostCanTakeOverFromAStream) {
  const TensorListHandle list = on_gpu();
  EXPECT_OK(daliTensorListSetStream(list, &stream, true));
  write_late(list);
  EXPECT_OK(daliTensorListSetStream(list, nullptr, true));
  EXPECT_TRUE(read(list) == Numbers(kCount, -1));
  EXPECT_OK(daliPreallocateDeviceMemory(1 << 20, -1));
  EXPECT_EQ(daliPreallocateDeviceMemory(size_t{1} << 45, 0), DALI_ERROR_OUT_OF_MEMORY);
}

TEST_F(CStreams, RunsDalisTrainingPipeline) {
  const char* folder = std::getenv("HEADRACE_TEST_PIPELINES");
  if (folder == nullptr) GTEST_SKIP() << "HEADRACE_TEST_PIPELINES is not set";
  std::ifstream file(std::string(folder) + "/train_gpu.dali", std::ios::binary);
  const std::string saved(std::istreambuf_iterator<char>(file), {});
  daliPipelineParams_t params{};
  DALI_SET_PARAM(params, device_id, 0);
  daliPipeline_h raw = nullptr;
  EXPECT_OK(daliPipelineDeserialize(&raw, saved.data(), saved.size(), &params));
  const PipelineHandle pipeline(raw);
  EXPECT_OK(daliPipelineBuild(pipeline));

  // The image is flat but for one corner, so the middle of every crop is the same.
  auto jpeg = codecs::make_jpeg({.height = 300, .width = 400, .scene = codecs::Scene::kFlat});
  const auto pixels = codecs::libjpeg_pixels(jpeg, 3);
  int32_t label = 42;
  const auto feed_one = [&](const char* input, void* data, int64_t size, daliDataType_t dtype) {
    const TensorListHandle list = new_list();
    EXPECT_OK(daliTensorListAttachBuffer(list, 1, 1, &size, dtype, nullptr, data, nullptr, {}));
    EXPECT_OK(daliPipelineFeedInput(pipeline, input, list, nullptr, kDefaultFeed, nullptr));
  };
  feed_one("jpegs", jpeg.data(), std::ssize(jpeg), DALI_UINT8);
  feed_one("labels", &label, 1, DALI_INT32);
  const PipelineOutputsHandle outputs = run(pipeline);

  const TensorListHandle images = output(outputs, 0);
  daliTensorDesc_t desc{};
  EXPECT_OK(daliTensorListGetTensorDesc(images, &desc, 0));
  ASSERT_EQ(Numbers(desc.shape, desc.shape + desc.ndim), Numbers({3, 224, 224}));
  ASSERT_EQ(desc.dtype, DALI_FLOAT16);
  EXPECT_EQ(gpu::device_of(desc.data), 0);
  std::vector<Half> values(3 * 224 * 224);
  EXPECT_OK(daliTensorListCopyOut(images, values.data(), kHost, &stream, DALI_COPY_SYNC));
  constexpr double kMean[] = {0.485, 0.456, 0.406}, kDeviation[] = {0.229, 0.224, 0.225};
  for (int c = 0; c < 3; c++) {
    EXPECT_NEAR(static_cast<float>(values[(c * 224 + 112) * 224 + 112]),
                (pixels.end()[c - 3] / 255.0 - kMean[c]) / kDeviation[c], 0.04);
  }
  label = 0;
  EXPECT_OK(daliTensorListCopyOut(output(outputs, 1), &label, kHost, nullptr, DALI_COPY_DEFAULT));
  EXPECT_EQ(label, 42);
}

}  // namespace
}  // namespace headrace::client
