// Behaviour that Headrace shares with DALI. docs/c-api.md says how to run these tests on DALI.
#include "capi/client.h"
#include "dali/operators.h"

namespace headrace::client {
namespace {

static_assert(sizeof(daliPipelineParams_t) == 64 && offsetof(daliPipelineParams_t, seed) == 24 &&
              offsetof(daliPipelineParams_t, enable_memory_stats) == 49);
static_assert(sizeof(daliPipelineIODesc_t) == 32 && offsetof(daliPipelineIODesc_t, dtype) == 16);
static_assert(sizeof(daliTensorDesc_t) == 40 && sizeof(daliBufferPlacement_t) == 12);

constexpr int64_t kShapes[] = {2, 3, 2, 3};

TEST(CConformance, OnlyErrorsChangeTheLastError) {
  daliInitOperators();
  EXPECT_EQ(daliPipelineDestroy(nullptr), DALI_ERROR_INVALID_HANDLE);
  cudaStream_t stream = nullptr;
  EXPECT_EQ(daliTensorListGetStream(new_list(), &stream), DALI_NO_DATA);
  EXPECT_STREQ(daliGetErrorName(daliGetLastError()), "DALI_ERROR_INVALID_HANDLE");
  daliClearLastError();
  EXPECT_EQ(daliGetLastError(), DALI_SUCCESS);
  EXPECT_STREQ(daliGetLastErrorMessage(), "");
  EXPECT_STREQ(daliGetErrorName(static_cast<daliResult_t>(55)), "<invalid>");
}

TEST(CConformance, InitialisationIsCounted) {
  new_list();
  EXPECT_OK(daliInit());
  EXPECT_OK(daliShutdown());
  EXPECT_OK(daliShutdown());
  daliTensorList_h list = nullptr;
  EXPECT_EQ(daliTensorListCreate(&list, kHost), DALI_ERROR_UNLOADING);
  EXPECT_OK(daliInit());
  EXPECT_TRUE(new_list());
}

TEST(CConformance, ResizeChecksItsArguments) {
  const TensorListHandle list = new_list();
  const int64_t negative[] = {2, -3};
  EXPECT_EQ(daliTensorListResize(list, -1, 2, kShapes, DALI_UINT8, nullptr),
            DALI_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(daliTensorListResize(list, 1, 2, negative, DALI_UINT8, nullptr),
            DALI_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(daliTensorListResize(list, 1, 2, nullptr, DALI_UINT8, nullptr),
            DALI_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(daliTensorListResize(list, 1, 2, kShapes, DALI_UINT8, "HWC"),
            DALI_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(daliTensorListResize(list, 1, 2, kShapes, DALI_NO_TYPE, nullptr),
            DALI_ERROR_INVALID_OPERATION);

  EXPECT_OK(daliTensorListResize(list, 2, 2, kShapes, DALI_INT16, "HW"));
  EXPECT_OK(daliTensorListSetSourceInfo(list, 1, "b.png"));
  const void* before = data_of(list);
  EXPECT_OK(daliTensorListResize(list, 2, 2, kShapes, DALI_UINT8, nullptr));
  EXPECT_EQ(data_of(list), before);
  const char* text = nullptr;
  EXPECT_OK(daliTensorListGetLayout(list, &text));
  EXPECT_STREQ(text, "HW");
  EXPECT_OK(daliTensorListGetSourceInfo(list, &text, 1));
  EXPECT_STREQ(text, "b.png");
  EXPECT_EQ(daliTensorListGetSourceInfo(list, &text, 2), DALI_ERROR_OUT_OF_RANGE);
  int count = 0, rank = 0;
  const int64_t* shapes = nullptr;
  EXPECT_OK(daliTensorListGetShape(list, &count, &rank, &shapes));
  EXPECT_EQ(Numbers(shapes, shapes + count * rank), Numbers({2, 3, 2, 3}));
}

TEST(CConformance, AViewKeepsAttachedMemory) {
  std::string log;
  uint8_t bytes[12] = {};
  TensorListHandle list = new_list();
  EXPECT_OK(daliTensorListAttachBuffer(list, 2, 2, kShapes, DALI_UINT8, "HW", bytes, nullptr,
                                       logging_deleter(log)));
  EXPECT_EQ(daliTensorListResize(list, 2, 2, kShapes, DALI_INT64, nullptr),
            DALI_ERROR_INVALID_OPERATION);
  EXPECT_OK(daliTensorListAttachBuffer(list, 2, 2, kShapes, DALI_UINT8, "HW", bytes, nullptr,
                                       logging_deleter(log)));
  EXPECT_EQ(log, "bc");
  daliTensor_h view = nullptr;
  EXPECT_OK(daliTensorListViewAsTensor(list, &view));
  list.reset();
  daliTensorDesc_t desc{};
  EXPECT_OK(daliTensorGetDesc(view, &desc));
  EXPECT_EQ(Numbers(desc.shape, desc.shape + desc.ndim), Numbers({2, 2, 3}));
  EXPECT_STREQ(desc.layout, "NHW");
  EXPECT_EQ(desc.data, bytes);
  EXPECT_EQ(log, "bc");
  EXPECT_OK(daliTensorDecRef(view, nullptr));
  EXPECT_EQ(log, "bcbc");
}

TEST(CConformance, ScatteredSamplesAreCopiedInOrder) {
  int64_t values[] = {1, 2, 3, 4, 5};
  const int64_t sizes[] = {2, 2};
  const ptrdiff_t offsets[] = {24, 0};
  const TensorListHandle list = new_list();
  EXPECT_OK(
      daliTensorListAttachBuffer(list, 2, 1, sizes, DALI_INT64, nullptr, values, offsets, {}));
  EXPECT_EQ(read(list), Numbers({4, 5, 1, 2}));
  daliTensor_h view = nullptr;
  EXPECT_EQ(daliTensorListViewAsTensor(list, &view), DALI_ERROR_INVALID_OPERATION);

  daliTensorDesc_t samples[] = {{1, sizes, DALI_INT64, "W", values + 2},
                                {1, sizes, DALI_INT64, "W", values}};
  EXPECT_OK(daliTensorListAttachSamples(list, 2, -1, DALI_NO_TYPE, nullptr, samples, nullptr));
  EXPECT_EQ(read(list), Numbers({3, 4, 1, 2}));
  samples[1].dtype = DALI_UINT8;
  EXPECT_EQ(daliTensorListAttachSamples(list, 2, -1, DALI_NO_TYPE, nullptr, samples, nullptr),
            DALI_ERROR_INVALID_ARGUMENT);
}

TEST(CConformance, DescribesInputsAndOutputs) {
  const PipelineHandle pipeline = load(echo());
  int count = 0;
  daliPipelineIODesc_t desc{};
  EXPECT_OK(daliPipelineGetOutputCount(pipeline, &count));
  EXPECT_EQ(count, 2);
  EXPECT_OK(daliPipelineGetOutputDesc(pipeline, &desc, 1));
  EXPECT_STREQ(desc.name, "copy");
  EXPECT_STREQ(desc.layout, "");
  EXPECT_FALSE(desc.dtype_present);
  EXPECT_EQ(daliPipelineGetOutputDesc(pipeline, &desc, 2), DALI_ERROR_OUT_OF_RANGE);
  EXPECT_EQ(daliPipelineRun(pipeline), DALI_ERROR_INVALID_OPERATION);
  EXPECT_EQ(daliPipelineFeedInput(pipeline, "x", list_of({1}), nullptr, kDefaultFeed, nullptr),
            DALI_ERROR_INVALID_KEY);

  EXPECT_OK(daliPipelineBuild(pipeline));
  EXPECT_EQ(daliPipelineBuild(pipeline), DALI_ERROR_INVALID_OPERATION);
  EXPECT_OK(daliPipelineGetInputDescByIdx(pipeline, &desc, 0));
  EXPECT_STREQ(desc.layout, "W");
  EXPECT_TRUE(desc.dtype_present && desc.dtype == DALI_INT64 && desc.ndim_present &&
              desc.ndim == 1);
  EXPECT_EQ(daliPipelineGetInputDesc(pipeline, &desc, "y"), DALI_ERROR_INVALID_KEY);
}

TEST(CConformance, OutputsAreCountedAndCarryTheirTraces) {
  daliPipelineParams_t params{};
  DALI_SET_PARAM(params, prefetch_queue_depths, daliPrefetchQueueSizes_t{3, 3});
  const PipelineHandle pipeline = build(echo(), params);
  int count = 0;
  EXPECT_OK(daliPipelineGetFeedCount(pipeline, &count, "x"));
  ASSERT_EQ(count, 3);
  for (int i = 0; i < 3; i++) feed(pipeline, {i, 7});
  EXPECT_OK(daliPipelinePrefetch(pipeline));
  for (int i = 0; i < 3; i++) {
    PipelineOutputsHandle outputs = pop(pipeline);
    const char* value = nullptr;
    EXPECT_OK(daliPipelineOutputsGetTrace(outputs, &value, "x", "depleted"));
    EXPECT_STREQ(value, i == 2 ? "true" : "false");
    EXPECT_EQ(daliPipelineOutputsGetTrace(outputs, &value, "x", "other"), DALI_NO_DATA);
    const daliOperatorTrace_t* traces = nullptr;
    EXPECT_OK(daliPipelineOutputsGetTraces(outputs, &traces, &count));
    ASSERT_EQ(count, 1);
    EXPECT_STREQ(traces[0].operator_name, "x");

    const TensorListHandle list = output(outputs, 1);
    EXPECT_EQ(output(outputs, 1).get(), list.get());
    EXPECT_OK(daliTensorListRefCount(list, &count));
    EXPECT_EQ(count, 2);
    outputs.reset();
    EXPECT_EQ(read(list), Numbers({i, 7}));
  }
  daliPipelineOutputs_h none = nullptr;
  EXPECT_EQ(daliPipelinePopOutputs(pipeline, &none), DALI_ERROR_OUT_OF_RANGE);
  EXPECT_OK(daliPipelineRun(pipeline));
  EXPECT_EQ(daliPipelinePopOutputs(pipeline, &none), DALI_ERROR_OUT_OF_RANGE);
}

TEST(CConformance, ARestoredPipelineGoesOnAfterTheLastPop) {
  PipelineBuilder graph;
  graph.def.params.enable_checkpointing = true;
  const PipelineDef def = graph.with_outputs({graph.add("random__Uniform", "noise")});
  const PipelineHandle first = build(def), second = build(def);
  EXPECT_OK(daliPipelinePrefetch(first));
  const Numbers earlier = read(output(pop(first)));

  daliCheckpoint_h taken = nullptr, loaded = nullptr;
  daliCheckpointExternalData_t extra{{"a\0b", 3}, {"it", 2}};
  EXPECT_OK(daliPipelineGetCheckpoint(first, &taken, &extra));
  const char* bytes = nullptr;
  size_t size = 0;
  EXPECT_OK(daliPipelineSerializeCheckpoint(first, taken, &bytes, &size));
  EXPECT_OK(daliPipelineDeserializeCheckpoint(second, &loaded, bytes, size));
  EXPECT_OK(daliCheckpointDestroy(taken));
  EXPECT_OK(daliCheckpointGetExternalData(loaded, &extra));
  EXPECT_EQ(std::string(extra.pipeline_data.data, extra.pipeline_data.size),
            std::string("a\0b", 3));
  EXPECT_OK(daliPipelineRestoreCheckpoint(second, loaded));
  EXPECT_OK(daliCheckpointDestroy(loaded));

  const Numbers next = read(output(pop(first)));
  EXPECT_NE(next, earlier);
  EXPECT_EQ(read(output(run(second))), next);
}

}  // namespace
}  // namespace headrace::client
