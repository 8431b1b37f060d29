// The legacy C API, on graphs that DALI's C++ Pipeline defines.
#include "dali/c_api.h"
// The rest may come in any order.
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "capi/legacy/fixture.h"
#include "dali/core/dev_buffer.h"

namespace {

using dali::OpSpec;

// Input "x" is int32 with the layout "W", and output "y" is twice that.
class Legacy : public OnEachDevice {
 protected:
  void SetUp() override {
    OnEachDevice::SetUp();
    if (IsSkipped()) return;
    dali::Pipeline graph(3, 2, 0);
    graph.AddExternalInput("x", device(), DALI_INT32, 1, "W");
    graph.AddOperator(doubling("x", "y"), "doubler");
    graph.SetOutputDescs({dali::PipelineOutputDesc("y", device(), DALI_INT32, 1)});
    saved = graph.SerializeToProtobuf();
    daliInitialize();
    daliCreatePipeline(&handle, saved.data(), saved.size(), -1, -1, -1, 0, 2, 0, 0, 1);
  }
  void TearDown() override { daliDeletePipeline(&handle); }

  void feed(const Ints& values, const Shapes& sizes) {
    daliSetExternalInputBatchSize(&handle, "x", sizes.size());
    daliSetExternalInput(&handle, "x", CPU, values.data(), DALI_INT32, sizes.data(), 1, nullptr, 0);
  }

  Ints result() {
    Ints values(daliNumElements(&handle, 0));
    daliOutputCopy(&handle, values.data(), 0, CPU, nullptr, DALI_ext_force_sync);
    return values;
  }

  Ints round_trip(const Ints& values, const Shapes& sizes) {
    feed(values, sizes);
    daliRun(&handle);
    daliOutput(&handle);
    return result();
  }

  static Shapes take(int64_t* shape, int count) {
    Shapes extents(shape, shape + count);
    free(shape);
    return extents;
  }

  std::string saved;
  daliPipelineHandle handle = nullptr;
};

TEST_P(Legacy, DescribesThePipeline) {
  EXPECT_EQ(daliGetMaxBatchSize(&handle), 3);
  EXPECT_EQ(daliGetNumExternalInput(&handle), 1);
  EXPECT_STREQ(daliGetExternalInputName(&handle, 0), "x");
  EXPECT_STREQ(daliGetExternalInputLayout(&handle, "x"), "W");
  EXPECT_EQ(daliGetExternalInputType(&handle, "x"), DALI_INT32);
  EXPECT_EQ(daliGetExternalInputNdim(&handle, "x"), 1);
  EXPECT_EQ(daliInputFeedCount(&handle, "x"), 2);
  EXPECT_EQ(daliGetNumOutput(&handle), 1u);
  EXPECT_STREQ(daliGetOutputName(&handle, 0), "y");
  EXPECT_EQ(daliGetOutputDevice(&handle, 0), on_gpu() ? GPU : CPU);
  EXPECT_EQ(daliGetDeclaredOutputNdim(&handle, 0), 1u);
  EXPECT_EQ(daliGetDeclaredOutputDtype(&handle, 0), DALI_INT32);
  EXPECT_EQ(daliGetOperatorBackend(&handle, "x"), on_gpu() ? DALI_BACKEND_GPU : DALI_BACKEND_CPU);
}

TEST_P(Legacy, ServesARequest) {
  EXPECT_EQ(round_trip({1, 2, 3}, {2, 1}), (Ints{2, 4, 6}));
  EXPECT_EQ(daliTypeAt(&handle, 0), DALI_INT32);
  EXPECT_EQ(daliNumTensors(&handle, 0), 2u);
  EXPECT_EQ(daliTensorSize(&handle, 0), 12u);
  EXPECT_EQ(daliMaxDimTensors(&handle, 0), 1u);
  EXPECT_EQ(daliOutputHasUniformShape(&handle, 0), 0);
  EXPECT_EQ(take(daliShapeAt(&handle, 0), 3), (Shapes{2, 2, 0}));
  EXPECT_EQ(take(daliShapeAtSample(&handle, 0, 1), 2), (Shapes{1, 0}));
  EXPECT_STREQ(daliGetOperatorTrace(&handle, "x", "depleted"), "true");
  EXPECT_EQ(daliHasOperatorTrace(&handle, "x", "other"), 0);
  EXPECT_EQ(daliHasOperatorTrace(&handle, "nobody", "depleted"), 0);
}

TEST_P(Legacy, ABatchSizeHoldsForOneBatch) {
  const Ints values{5, 6, 7};
  const Shapes sizes{1, 1, 1};
  const void* const samples[] = {&values[2], &values[0], &values[1]};
  feed({1}, {1});
  daliSetExternalInputTensors(&handle, "x", CPU, samples, DALI_INT32, sizes.data(), 1, "W", 0);
  daliPrefetchUniform(&handle, 2);
  daliShareOutput(&handle);
  EXPECT_EQ(result(), Ints{2});
  daliOutputRelease(&handle);
  daliShareOutput(&handle);
  EXPECT_EQ(result(), (Ints{14, 10, 12}));
}

TEST_P(Legacy, SamplesGoToTheirOwnPlaces) {
  round_trip({1, 2, 3}, {1, 1, 1});
  Ints values(2);
  void* places[] = {&values[1], nullptr, &values[0]};
  daliOutputCopySamples(&handle, places, 0, CPU, nullptr, DALI_ext_force_sync);
  EXPECT_EQ(values, (Ints{6, 2}));
}

TEST_P(Legacy, DataGoesInAndOutOnTheGpu) {
  if (!on_gpu()) GTEST_SKIP();
  const Ints values{1, 2, 3};
  const Shapes sizes{1, 1, 1};
  dali::DeviceBuffer<int> in, out;
  in.from_host(values);
  out.resize(3);
  daliSetExternalInputAsync(&handle, "x", GPU, in.data(), DALI_INT32, sizes.data(), 1, "", nullptr,
                            DALI_ext_force_no_copy);
  daliRun(&handle);
  daliOutput(&handle);
  daliCopyTensorListNTo(&handle, out.data(), 0, GPU, nullptr, 1);
  daliOutputRelease(&handle);
  Ints got(3);
  dali::copyD2H(got.data(), out.data(), 3);
  EXPECT_EQ(got, (Ints{2, 4, 6}));
}

TEST_P(Legacy, ErrorsAreThrownAndThePipelineGoesOn) {
  const Ints values{1};
  const Shapes sizes{1, 1, 1};
  const auto feed_as = [&](const char* name, daliDataType_t dtype, int ndim, unsigned flags) {
    daliSetExternalInputBatchSize(&handle, "x", 1);
    daliSetExternalInput(&handle, name, CPU, values.data(), dtype, sizes.data(), ndim, "", flags);
  };
  daliPipelineHandle none = nullptr;
  EXPECT_REFUSED(daliRun(&none), "NULL");
  EXPECT_REFUSED(daliRun(nullptr), "NULL");
  EXPECT_REFUSED(daliDeserializeDefault(&none, saved.data(), 20), "cannot load");
  EXPECT_REFUSED(daliDeserializeDefault(&none, saved.data(), -1), "bytes");
  EXPECT_REFUSED(daliTypeAt(&handle, 0), "call daliOutput first");
  EXPECT_REFUSED(daliOutput(&handle), "no iteration");
  EXPECT_REFUSED(feed_as("z", DALI_INT32, 1, 0), "no input \"z\"");
  EXPECT_REFUSED(feed_as("x", DALI_FLOAT, 1, 0), "expected int32");
  EXPECT_REFUSED(feed_as("x", DALI_INT32, -1, 0), "ndim");
  EXPECT_REFUSED(feed_as("x", DALI_INT32, 1, 64), "flags");
  EXPECT_REFUSED(feed_as("x", DALI_INT32, 1, DALI_ext_force_copy | DALI_ext_force_no_copy), "COPY");
  EXPECT_REFUSED(daliSetExternalInputBatchSize(&handle, "x", 4), "from 1 to 3");
  EXPECT_REFUSED(daliGetOperatorBackend(&handle, "z"), "\"z\"");
  EXPECT_REFUSED(daliLoadLibrary("/no/such/plugin.so"), "plugin.so");
  EXPECT_EQ(round_trip({4}, {1}), Ints{8});
  EXPECT_REFUSED(daliTypeAt(&handle, 1), "output 1");
  EXPECT_REFUSED(daliShapeAtSample(&handle, 0, 1), "sample 1");
  EXPECT_REFUSED(daliOutputCopy(&handle, nullptr, 0, CPU, nullptr, 0), "`to`");
  EXPECT_EQ(result(), Ints{8});
}

TEST_P(Legacy, ReportsEachOperatorsMemory) {
  round_trip({1, 2, 3}, {2, 1});
  daliExecutorMetadata* operators = nullptr;
  size_t count = 0;
  daliGetExecutorMetadata(&handle, &operators, &count);
  ASSERT_EQ(count, 2u);
  EXPECT_STREQ(operators[1].operator_name, on_gpu() ? "GPU_doubler" : "CPU_doubler");
  EXPECT_EQ(operators[1].real_size[0], 12u);
  EXPECT_EQ(operators[1].max_real_size[0], 8u);
  daliFreeExecutorMetadata(operators, count);
}

TEST_P(Legacy, TellsSavedPipelinesFromOtherFiles) {
  const std::string script = "import nvidia.dali as dali\n";
  EXPECT_EQ(daliIsDeserializable(saved.data(), saved.size()), 0);
  EXPECT_EQ(daliIsDeserializable(script.data(), script.size()), 1);
  EXPECT_EQ(daliIsDeserializable(nullptr, 0), 1);
}

ON_EACH_DEVICE(Legacy);

// The numbers are those of DALI 2.4.
TEST(LegacyDefaults, TheDepthIsTwoAndAnInputIsNoReader) {
  dali::Pipeline graph(1, 1, dali::CPU_ONLY_DEVICE_ID, -1, true, 1);
  graph.AddExternalInput("x");
  graph.Build({{"x", "cpu"}});
  EXPECT_FALSE(graph.GetReaderMeta("x"));

  const std::string saved = graph.SerializeToProtobuf();
  daliPipelineHandle handle = nullptr;
  daliDeserializeDefault(&handle, saved.data(), saved.size());
  EXPECT_EQ(daliInputFeedCount(&handle, "x"), 2);
  daliReaderMetadata meta{};
  daliGetReaderMetadata(&handle, "x", &meta);
  EXPECT_EQ(meta.epoch_size, -1);
  daliDeletePipeline(&handle);
}

TEST(LegacyCheckpoint, ResumesAndCarriesTheCallersBytes) {
  dali::Pipeline graph(4, 1, dali::CPU_ONLY_DEVICE_ID, 7);
  graph.AddOperator(OpSpec("random__Uniform").AddOutput("draws", "cpu"));
  graph.SetOutputDescs({{"draws", "cpu"}});
  graph.EnableCheckpointing();
  const std::string saved = graph.SerializeToProtobuf();
  const auto next = [](daliPipelineHandle& handle) {
    std::vector<float> draws(4);
    daliRun(&handle);
    daliOutput(&handle);
    daliOutputCopy(&handle, draws.data(), 0, CPU, nullptr, 0);
    return draws;
  };

  daliPipelineHandle first = nullptr, second = nullptr;
  daliDeserializeDefault(&first, saved.data(), saved.size());
  daliDeserializeDefault(&second, saved.data(), saved.size());
  const std::vector<float> before = next(first);
  char note[] = "a\0b";
  daliExternalContextCheckpoint extra{{note, 3}, {}};
  char* bytes = nullptr;
  size_t size = 0;
  daliGetSerializedCheckpoint(&first, &extra, &bytes, &size);
  daliRestoreFromSerializedCheckpoint(&second, bytes, size, &extra);
  EXPECT_EQ(std::string(extra.pipeline_data.data, extra.pipeline_data.size), std::string(note, 3));
  EXPECT_EQ(extra.iterator_data.data, nullptr);
  const std::vector<float> after = next(second);
  EXPECT_EQ(after, next(first));
  EXPECT_NE(after, before);
  daliDestroyExternalContextCheckpoint(&extra);
  daliFree(bytes);
  daliDeletePipeline(&first);
  daliDeletePipeline(&second);
}

}  // namespace
