// headrace.hpp, as a program sees it. test_cpp_clients.py compares it with Python.
#include <dlpack/dlpack.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "headrace/headrace.hpp"

namespace headrace {
namespace {

using Floats = std::vector<float>;
using Ints = std::vector<int>;

// What must not compile.
template <class Options>
constexpr bool kTakesASize = requires {
  Options{.size = {224, 224}};
};
static_assert(kTakesASize<fn::ResizeOptions> && !kTakesASize<fn::FlipOptions>);
static_assert(!std::is_default_constructible_v<decltype(fn::CastOptions::dtype)>);
static_assert(!std::is_constructible_v<decltype(fn::CastOptions::dtype), Node>);
static_assert(!std::is_constructible_v<decltype(fn::CastOptions::dtype), Interpolation>);
static_assert(!std::is_constructible_v<decltype(fn::FlipOptions::vertical), double>);
static_assert(!std::is_constructible_v<decltype(fn::FlipOptions::vertical), Ints>);
static_assert(!std::is_constructible_v<decltype(fn::ResizeOptions::antialias), const char*>);

template <class Call>
std::string error_of(Call call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

#define EXPECT_ERROR(words, ...) \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, words, error_of([&] { __VA_ARGS__; }))

class CppApi : public testing::TestWithParam<Device> {
 protected:
  void SetUp() override {
    if (GetParam() == Device::gpu && daliPreallocateDeviceMemory(1, 0) != 0) GTEST_SKIP();
  }

  static Node placed(const Node& node) { return GetParam() == Device::gpu ? node.gpu() : node; }

  static Outputs run_once(const std::vector<Node>& outputs) {
    return Pipeline(outputs, {.batch_size = 1}).run();
  }
};

TEST_P(CppApi, Arithmetic) {
  const Node x = placed(constant({1, 4, 9}));
  Node sum = x;
  sum += 0.5;
  const Outputs got =
      run_once({10 - x * 2, x / 2, math::sqrt(x), -(x % 4), sum, math::clamp(x, 2, 5),
                fn::cast((x > 1) & (x != 9), {.dtype = DType::int32})});
  EXPECT_EQ(got[0].device(), GetParam());
  EXPECT_EQ(got[0].to_vector<int>(), (Ints{8, 2, -8}));
  EXPECT_EQ(got[1].to_vector<float>(), (Floats{0.5, 2, 4.5}));
  EXPECT_EQ(got[2].to_vector<float>(), (Floats{1, 2, 3}));
  EXPECT_EQ(got[3].to_vector<int>(), (Ints{-1, 0, -1}));
  EXPECT_EQ(got[4].to_vector<float>(), (Floats{1.5, 4.5, 9.5}));
  EXPECT_EQ(got[5].to_vector<int>(), (Ints{2, 4, 5}));
  EXPECT_EQ(got[6].to_vector<int>(), (Ints{0, 1, 0}));
}

TEST_P(CppApi, OptionsTakeVariablesListsAndNodes) {
  const Node row = placed(constant<uint8_t>({10, 20}, {{1, 2, 1}}, "HWC"));
  const int height = 1;
  const size_t width = 4;
  const Outputs got =
      run_once({fn::resize(row, {.interp_type = Interpolation::nearest, .size = {height, width}}),
                fn::pad(row, {.axes = Ints{1}, .fill_value = 7, .shape = constant({3})}),
                fn::cat({row, fn::flip(row)}, {.axis_name = std::filesystem::path("W")})});
  EXPECT_EQ(got[0].to_vector<uint8_t>(), (std::vector<uint8_t>{10, 10, 20, 20}));
  EXPECT_EQ(got[1].to_vector<uint8_t>(), (std::vector<uint8_t>{10, 20, 7}));
  EXPECT_EQ(got[2].to_vector<uint8_t>(), (std::vector<uint8_t>{10, 20, 20, 10}));
  EXPECT_EQ(got[2].as_tensor().layout(), "NHWC");
}

TEST_P(CppApi, FedDataComesBackAndOutlivesEverything) {
  DLManagedTensorVersioned* exported = nullptr;
  std::optional<Tensor> kept;
  {
    Pipeline pipeline({placed(input("x", {.dtype = DType::int32})) + 1}, {.batch_size = 2});
    pipeline.feed("x", Batch::of(std::vector<Ints>{{1, 2}, {3}}));
    const Ints square{5, 6, 7, 8};
    pipeline.feed("x", Batch::view(square.data(), {{2, 2}}, "HW"));

    const Outputs first = pipeline.run();
    EXPECT_EQ(first.trace("x", "depleted"), "false");
    for (const Tensor& sample : first[0]) kept = sample;
    const auto [second] = pipeline.run().first<1>();
    exported = second.as_tensor().to_dlpack_versioned();
  }
  EXPECT_EQ(kept->to_vector<int>(), Ints{4});
  const DLTensor& tensor = exported->dl_tensor;
  EXPECT_EQ(Ints(tensor.shape, tensor.shape + tensor.ndim), (Ints{1, 2, 2}));
  EXPECT_EQ(tensor.device.device_type, GetParam() == Device::gpu ? kDLCUDA : kDLCPU);
  exported->deleter(exported);
}

INSTANTIATE_TEST_SUITE_P(, CppApi, testing::Values(Device::cpu, Device::gpu), [](const auto& each) {
  return each.param == Device::gpu ? "Gpu" : "Cpu";
});

TEST(CppPipeline, ErrorsNameTheOperatorAndItsLine) {
  const Node x = constant({1, 2});
  const auto build = [](const Node& node) { return Pipeline({node}, {.batch_size = 1}); };
  const std::string line = "line " + std::to_string(__LINE__ + 1);
  const Node wrong = fn::flip(x);
  EXPECT_ERROR("fn::flip", build(wrong).run());
  EXPECT_ERROR(line, build(wrong).run());
  EXPECT_ERROR("no argument `bins`", build(call("Copy", {x}, {{"bins", 3}})));
  EXPECT_ERROR("Nothing", build(call("Nothing", {x})));
  EXPECT_ERROR("no output 1", build(x.output(1)));
  EXPECT_ERROR("reads from the host", build(fn::copy(x.gpu(), {.device = Device::cpu})));
  EXPECT_ERROR("after a NUL", build(fn::readers::file({.file_root = std::string("a\0b", 3)})[0]));
  EXPECT_ERROR("needs a name", input(""));
  EXPECT_ERROR("must fit in int64", constant({UINT64_MAX}));
  EXPECT_ERROR("batch_size", Pipeline({x}, {}));
  EXPECT_ERROR("at least one output", Pipeline({}, {.batch_size = 1}));
  EXPECT_ERROR("cannot be read as float", build(x).run()[0].to_vector<float>());
  EXPECT_ERROR("output 1", build(x).run()[1]);
  EXPECT_ERROR("reader", Loader(build(x)));
}

TEST(CppPipeline, GoesOnAfterAnError) {
  Pipeline pipeline({input("x", {.ndim = 1})}, {.batch_size = 1});
  EXPECT_ERROR("no data was fed", pipeline.run());
  EXPECT_ERROR("no input \"y\"", pipeline.feed("y", Batch::of(std::vector<std::string>{"a"})));
  pipeline.feed("x", Batch::of(std::vector<std::string>{"ab"}));
  EXPECT_EQ(pipeline.run()[0].to_vector<char>(), (std::vector<char>{'a', 'b'}));
}

TEST(CppPipeline, FeedingCopiesAndDescriptionsOutliveTheirTensor) {
  Pipeline pipeline({call("ExternalSource", {}, {{"no_copy", true}}, {.name = "x"})},
                    {.batch_size = 1});
  Ints values{1, 2};
  pipeline.feed("x", Batch::view(values.data(), {{2, 1}}, "HW"));
  values[0] = 7;
  const Outputs got = pipeline.run();
  EXPECT_EQ(got[0].to_vector<int>(), (Ints{1, 2}));

  const auto shape = got[0][0].shape();
  const auto layout = got[0][0].layout();
  EXPECT_EQ(got[0].as_tensor().layout(), "NHW");
  EXPECT_EQ(shape, (std::vector<int64_t>{2, 1}));
  EXPECT_EQ(layout, "HW");
}

TEST(CppPipeline, ResumesAfterBeingSaved) {
  Pipeline first({fn::random::normal()},
                 {.batch_size = 3, .seed = 1, .enable_checkpointing = true});
  const Floats before = first.run()[0].to_vector<float>();
  Pipeline second = Pipeline::deserialize(first.serialize(), {.num_threads = 2});
  second.restore(first.checkpoint());
  const Floats after = second.run()[0].to_vector<float>();
  EXPECT_EQ(after, first.run()[0].to_vector<float>());
  EXPECT_NE(after, before);
}

// Five records, each with its number as the label.
Pipeline numbered(int batch_size) {
  const std::vector<std::string> files(5, "/proc/self/exe");
  const auto [bytes, labels] =
      fn::readers::file({.files = files, .labels = {0, 1, 2, 3, 4}, .name = "reader"});
  return {{labels}, {.batch_size = batch_size, .enable_checkpointing = true}};
}

Ints rest_of(Loader& loader) {
  Ints labels;
  for (const Outputs& step : loader) {
    for (const int label : step[0].to_vector<int>()) labels.push_back(label);
  }
  return labels;
}

TEST(CppLoader, EachLoopIsAnEpoch) {
  const Pipeline pipeline = numbered(2);
  EXPECT_EQ(pipeline.epoch_size("reader"), 5);
  Loader loader(pipeline);
  EXPECT_EQ(loader.size(), 3);
  EXPECT_EQ(rest_of(loader), (Ints{0, 1, 2, 3, 4}));
  EXPECT_EQ(loader.epoch(), 1);
  loader.next();
  const std::string state = loader.state();
  EXPECT_EQ(rest_of(loader), (Ints{0, 1, 2, 3, 4}));  // the loop before was left early
  EXPECT_EQ(loader.epoch(), 3);

  Loader resumed(numbered(4));
  resumed.load_state(state);
  resumed.set_epoch(1);
  EXPECT_EQ(rest_of(resumed), (Ints{2, 3, 4}));
}

TEST(CppLoader, DoesNotMixWithThePipelinesOwnProgress) {
  Pipeline ran = numbered(2), restored = numbered(2), loaded = numbered(2);
  ran.run();
  restored.restore(ran.checkpoint());
  EXPECT_ERROR("has not run or been restored", Loader{ran});
  EXPECT_ERROR("has not run or been restored", Loader{restored});
  EXPECT_EQ(restored.run()[0].to_vector<int>(), (Ints{2, 3}));

  Loader loader(loaded);
  EXPECT_ERROR("a loader runs this pipeline", loaded.checkpoint());
  EXPECT_ERROR("a loader runs this pipeline", loaded.restore(ran.checkpoint()));
  EXPECT_EQ(rest_of(loader), (Ints{0, 1, 2, 3, 4}));
}

TEST(CppLoader, RefusesWhatItCannotDo) {
  Pipeline pipeline = numbered(2);
  EXPECT_ERROR("no rank 2", Loader(pipeline, {.rank = 2, .world_size = 2}));
  EXPECT_ERROR("2 weights for 5", Loader(pipeline, {.weights = {1, 2}}));
  EXPECT_ERROR("weights[1]", Loader(pipeline, {.weights = {1, -1, 1, 1, 1}}));
  EXPECT_ERROR("contradicts", Loader(pipeline, {.shuffle = false, .balanced = true}));
  Loader loader(pipeline);
  EXPECT_ERROR("a loader runs this pipeline", pipeline.run());
  EXPECT_ERROR("a loader already", Loader{pipeline});
  EXPECT_ERROR("not a Loader's state", loader.load_state("{\"version\": 1"));
  EXPECT_ERROR("no `samples`", loader.load_state("{\"version\": 1}"));
  EXPECT_ERROR("newer", loader.load_state("{\"version\": 3}"));
  EXPECT_ERROR("`shuffle`", loader.load_state(Loader(numbered(2), {.shuffle = true}).state()));
  EXPECT_ERROR("`epoch`", loader.set_epoch(-1));
  EXPECT_EQ(rest_of(loader), (Ints{0, 1, 2, 3, 4}));
}

}  // namespace
}  // namespace headrace
