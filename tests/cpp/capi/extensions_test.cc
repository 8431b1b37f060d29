// The calls of headrace.h.
#include <dlpack/dlpack.h>
#include <unistd.h>

#include <filesystem>

#include "capi/client.h"
#include "headrace/headrace.h"

namespace headrace::client {
namespace {

TEST(CExtensions, NamedOutputsAreDescribedByTheirKeys) {
  PipelineDef def = echo();
  def.outputs[0].name = "given";
  def.outputs[1].name = "made";
  const PipelineHandle pipeline = load(def);
  daliPipelineIODesc_t desc{};
  EXPECT_OK(daliPipelineGetOutputDesc(pipeline, &desc, 1));
  EXPECT_STREQ(desc.name, "made");
}

TEST(CExtensions, APopThatTimesOutLosesNothing) {
  PipelineDef def = echo();
  def.ops[0].arguments["blocking"] = true;
  const PipelineHandle pipeline = build(def);
  EXPECT_OK(daliPipelineRun(pipeline));
  daliPipelineOutputs_h raw = nullptr;
  EXPECT_EQ(headracePipelinePopOutputsTimeout(pipeline, &raw, 0.01, nullptr), DALI_ERROR_TIMEOUT);
  EXPECT_EQ(headracePipelinePopOutputsTimeout(pipeline, &raw, -1, nullptr),
            DALI_ERROR_INVALID_ARGUMENT);
  feed(pipeline, {4}, "request 17");
  EXPECT_OK(headracePipelinePopOutputsTimeout(pipeline, &raw, 1e300, nullptr));
  const PipelineOutputsHandle outputs(raw);
  EXPECT_EQ(read(output(outputs)), Numbers({4}));
  const char* id = nullptr;
  EXPECT_OK(headracePipelineOutputsGetDataId(outputs, &id, "x"));
  EXPECT_STREQ(id, "request 17");
}

TEST(CExtensions, ABatchWithASkippedSampleKeepsItsDataId) {
  PipelineBuilder graph(2);
  graph.def.params.skip_bad_samples = true;
  const EdgeRef image = graph.add("decoders__Image", "decode", {graph.add("ExternalSource", "x")});
  const PipelineHandle pipeline = build(graph.with_outputs({image}));
  const std::string files = "P5 1 1 255 xno image....";
  const std::array<int64_t, 2> sizes{12, 12};
  const TensorListHandle list = new_list();
  EXPECT_OK(daliTensorListResize(list, 2, 1, sizes.data(), DALI_UINT8, ""));
  files.copy(static_cast<char*>(data_of(list)), files.size());
  EXPECT_OK(daliPipelineFeedInput(pipeline, "x", list, "request 17", kDefaultFeed, nullptr));
  const PipelineOutputsHandle outputs = run(pipeline);
  const char* id = nullptr;
  EXPECT_OK(headracePipelineOutputsGetDataId(outputs, &id, "x"));
  EXPECT_STREQ(id, "request 17");
}

TEST(CExtensions, APluginThatCannotBeLoadedIsNamed) {
  EXPECT_LT(headraceLoadLibrary("/no/such/libdali_op.so", false, false), 0);
  EXPECT_TRUE(error_mentions("/no/such/libdali_op.so"));
  EXPECT_OK(headraceLoadLibrary("/no/such/libdali_op.so", false, true));
  EXPECT_OK(headraceLoadDirectory("/no/such", false, false));
  EXPECT_EQ(headraceLoadDirectory(nullptr, false, false), DALI_ERROR_INVALID_ARGUMENT);
}

TEST(CExtensions, DescribesReaders) {
  PipelineBuilder graph;
  const std::vector<std::string> files(5, "/proc/self/exe");
  const EdgeRef read =
      graph.add("readers__File", "reader", {},
                {{"files", files}, {"num_shards", int64_t{2}}, {"pad_last_batch", true}});
  const PipelineHandle pipeline = build(graph.with_outputs({read}));
  headraceReaderDesc_t desc{};
  EXPECT_OK(headracePipelineGetReaderDesc(pipeline, &desc, "reader"));
  EXPECT_EQ(Numbers({desc.epoch_size, desc.epoch_size_padded, desc.num_shards}),
            Numbers({5, 6, 2}));
  EXPECT_EQ(headracePipelineGetReaderDescByIdx(pipeline, &desc, 1), DALI_ERROR_OUT_OF_RANGE);
}

TEST(CExtensions, CheckpointsGoThroughFiles) {
  namespace fs = std::filesystem;
  const fs::path folder = fmt::format("{}/checkpoints-{}", testing::TempDir(), getpid());
  const fs::path file = folder / "state", link = folder / "latest";
  daliPipelineParams_t params{};
  DALI_SET_PARAM(params, enable_checkpointing, true);
  const PipelineHandle pipeline = build(echo(), params);
  daliCheckpoint_h raw = nullptr;
  EXPECT_OK(daliPipelineGetCheckpoint(pipeline, &raw, nullptr));
  const CheckpointHandle taken(raw);
  EXPECT_EQ(headraceCheckpointSave(taken, file.c_str()), DALI_ERROR_PATH_NOT_FOUND);

  fs::create_directory(folder);
  fs::create_symlink("state", link);
  EXPECT_OK(headraceCheckpointSave(taken, file.c_str()));
  fs::permissions(file, fs::perms::owner_all);
  fs::resize_file(file, fs::file_size(file) - 1);
  EXPECT_LT(headraceCheckpointLoad(&raw, file.c_str()), 0);
  EXPECT_TRUE(error_mentions(file.string()));

  EXPECT_OK(headraceCheckpointSave(taken, link.c_str()));
  EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_all);
  EXPECT_OK(headraceCheckpointLoad(&raw, file.c_str()));
  EXPECT_OK(daliPipelineRestoreCheckpoint(pipeline, CheckpointHandle(raw)));
  EXPECT_EQ(fs::remove_all(folder), 3U);  // no draft was left
}

TEST(CExtensions, ADLPackTensorOutlivesItsSource) {
  daliTensor_h sample = nullptr;
  EXPECT_OK(headraceTensorListViewSample(list_of({3, 1, 4}), &sample, 0));
  DLManagedTensor* managed = nullptr;
  ASSERT_EQ(headraceTensorToDLPack(TensorHandle(sample), &managed), DALI_SUCCESS);
  const DLTensor& tensor = managed->dl_tensor;
  EXPECT_TRUE(tensor.ndim == 1 && tensor.dtype.code == kDLInt && tensor.dtype.bits == 64);
  const auto* values = static_cast<int64_t*>(tensor.data);
  EXPECT_EQ(Numbers(values, values + tensor.shape[0]), Numbers({3, 1, 4}));
  managed->deleter(managed);
}

}  // namespace
}  // namespace headrace::client
