// DALI's C++ Pipeline, OpSpec and PipelineOutputs.
#include "capi/legacy/fixture.h"
// The rest may come in any order.
#include <memory>

#include "dali/c_api_2/pipeline_outputs.h"
#include "dali/core/unique_handle.h"
#include "dali/operators.h"
#include "dali/pipeline/init.h"

namespace {

class DaliPipeline : public OnEachDevice {
 protected:
  // Has run once on the samples {1, 2} and {3}. Output 0 is twice the input, and output 1 the
  // input.
  std::unique_ptr<dali::Pipeline> after_a_run() const {
    dali::InitOperatorsLib();
    dali::DALIInit(dali::OpSpec("CPUAllocator"), dali::OpSpec("Pinned"), dali::OpSpec("GPU"));
    auto pipeline = std::make_unique<dali::Pipeline>(2, 1, 0);
    pipeline->AddOperator(dali::OpSpec("ExternalSource")
                              .AddArg("name", "x")
                              .AddArg("batch", false)
                              .AddArg("no_copy", true)
                              .AddOutput("x", "cpu"));
    pipeline->AddOperator(dali::OpSpec("MakeContiguous")
                              .AddArg("device", on_gpu() ? "mixed" : "cpu")
                              .AddInput("x", "cpu")
                              .AddOutput("moved", device()));
    pipeline->AddOperator(doubling("moved", "y"));
    pipeline->Build({{"y", device()}, {"x", "cpu"}});

    dali::TensorList<dali::CPUBackend> batch;
    batch.Resize({{2}, {1}}, DALI_INT32);
    batch.SetLayout("W");
    batch.SetSourceInfo(1, "second");
    std::copy_n(Ints{1, 2, 3}.data(), 3, batch.mutable_tensor<int>(0));
    pipeline->SetExternalInput("x", batch);  // which must keep the memory alive
    pipeline->Run();
    return pipeline;
  }
};

TEST_P(DaliPipeline, AWorkspaceKeepsItsOutputs) {
  dali::Workspace ws;
  after_a_run()->Outputs(&ws);
  ASSERT_EQ(ws.NumOutput(), 2);
  ASSERT_EQ(ws.OutputIsType<dali::GPUBackend>(0), on_gpu());
  dali::TensorList<dali::CPUBackend> doubled;
  if (on_gpu()) {
    doubled.Copy(ws.Output<dali::GPUBackend>(0));
  } else {
    doubled.Copy(ws.Output<dali::CPUBackend>(0));
  }
  EXPECT_EQ(doubled.shape(), (dali::TensorListShape<>{{2}, {1}}));
  EXPECT_EQ(Ints(doubled.tensor<int>(0), doubled.tensor<int>(0) + 3), (Ints{2, 4, 6}));
  const auto& fed = ws.Output<dali::CPUBackend>(1);
  EXPECT_EQ(*fed.tensor<int>(1), 3);
  EXPECT_EQ(fed.GetLayout(), "W");
  EXPECT_EQ(fed.GetMeta(1).GetSourceInfo(), "second");
  EXPECT_EQ(ws.GetOperatorTraces("x").at("depleted"), "true");
}

TEST_P(DaliPipeline, OutputsAreAlsoAHandle) {
  dali::c_api::RefCountedPtr<dali::c_api::ITensorList> list;
  {
    dali::c_api::PipelineOutputs outputs(after_a_run().get());
    list = outputs.Get(0);
    EXPECT_EQ(outputs.Get(0).get(), list.get());
    EXPECT_THROW(outputs.Get(2), std::out_of_range);
    EXPECT_EQ(outputs.GetTrace("x", "depleted"), "true");
    EXPECT_EQ(outputs.GetTrace("x", "other"), std::nullopt);
    ASSERT_EQ(outputs.GetTraces().size(), 1);
    EXPECT_STREQ(outputs.GetTraces()[0].operator_name, "x");
    EXPECT_EQ(*outputs.Get(1)->Unwrap<dali::CPUBackend>()->tensor<int>(1), 3);
    EXPECT_EQ(outputs.Get(1)->Unwrap<dali::GPUBackend>(), nullptr);

    const char* value = nullptr;
    EXPECT_EQ(daliPipelineOutputsGetTrace(&outputs, &value, "x", "depleted"), DALI_SUCCESS);
    EXPECT_EQ(dali::c_api::ToPointer(outputs.self)->Get(0).get(), list.get());
  }
  EXPECT_EQ(list->RefCount(), 1);
  EXPECT_EQ(list->GetShape(), (dali::TensorListShape<>{{2}, {1}}));
  Ints values(3);
  list->CopyOut(values.data(), {}, std::nullopt, DALI_COPY_SYNC);
  EXPECT_EQ(values, (Ints{2, 4, 6}));
}

TEST_P(DaliPipeline, DescribesItselfAfterBeingSaved) {
  dali::Pipeline loaded(after_a_run()->SerializeToProtobuf(), 5);
  loaded.Build();
  EXPECT_EQ(loaded.max_batch_size(), 5);
  EXPECT_EQ(loaded.num_threads(), 1);
  EXPECT_EQ(loaded.input_name(0), "x");
  EXPECT_EQ(loaded.GetInputNdim("x"), -1);
  EXPECT_EQ(loaded.output_name(0), "y");
  EXPECT_EQ(loaded.output_device(0), dali::ParseStorageDevice(device()));
  EXPECT_THROW(loaded.GetInputLayout("z"), dali::invalid_key);
  EXPECT_REFUSED(loaded.output_name(2), "no output 2");
  EXPECT_REFUSED(loaded.AddOperator(doubling("y", "z")), "is built");
}

ON_EACH_DEVICE(DaliPipeline);

TEST(DaliOutputs, LastUntilTheyAreReleasedEvenWithoutTheirWorkspace) {
  dali::Pipeline pipeline(1, 1, dali::CPU_ONLY_DEVICE_ID);
  pipeline.AddOperator(dali::OpSpec("random__Uniform").AddOutput("draw", "cpu"));
  pipeline.Build({{"draw", "cpu"}});
  const auto share = [&] {
    dali::Workspace ws;
    pipeline.Run();
    pipeline.ShareOutputs(&ws);
    return ws.Output<dali::CPUBackend>(0).tensor<float>(0);
  };
  const float* older = share();
  for (int i = 0; i < 20; i++) {
    const float value = *older;
    const float* newer = share();
    ASSERT_NE(newer, older);
    ASSERT_EQ(*older, value);
    pipeline.ReleaseOutputs();
    older = newer;
  }
}

TEST(DaliOpSpec, OperatorsWithOneLogicalIdDrawTheSame) {
  dali::Pipeline pipeline(1, 1, dali::CPU_ONLY_DEVICE_ID);
  const auto draw = [](const char* name) {
    return dali::OpSpec("random__Uniform").AddOutput(name, "cpu");
  };
  pipeline.AddOperator(draw("b"), pipeline.AddOperator(draw("a")));
  EXPECT_REFUSED(pipeline.AddOperator(draw("c"), -1), "logical id");
  pipeline.AddOperator(draw("c"));
  pipeline.Build({{"a", "cpu"}, {"b", "cpu"}, {"c", "cpu"}});
  pipeline.Run();
  dali::Workspace ws;
  pipeline.Outputs(&ws);
  const auto value = [&](int i) { return *ws.Output<dali::CPUBackend>(i).tensor<float>(0); };
  EXPECT_EQ(value(0), value(1));
  EXPECT_NE(value(0), value(2));
}

TEST(DaliOpSpec, AnArgumentIsAddedOnceButMayBeSetAgain) {
  dali::OpSpec spec("Resize");
  spec.AddArg("resize_x", 3.f).AddArgIfNotExisting("resize_x", 4.f);
  EXPECT_EQ(spec.GetArgument<float>("resize_x"), 3);
  EXPECT_REFUSED(spec.AddArgumentInput("resize_x", "edge"), "twice");
  EXPECT_EQ(spec.SetArg("resize_x", 5).GetArgument<float>("resize_x"), 5);
  EXPECT_REFUSED(spec.AddInput("x", "mixed"), "\"mixed\"");
}

TEST(DaliUniqueHandle, DestroysEachHandleOnce) {
  static Ints destroyed;
  struct File : dali::UniqueHandle<int, File> {
    DALI_INHERIT_UNIQUE_HANDLE(int, File)
    static constexpr int null_handle() { return -1; }
    static void DestroyHandle(int handle) { destroyed.push_back(handle); }
  };
  destroyed.clear();
  {
    File first(0), second(1), none;
    EXPECT_TRUE(first && !none);
    first = std::move(second);
    first.reset(1);
  }
  EXPECT_EQ(destroyed, (Ints{0, 1}));
}

}  // namespace
