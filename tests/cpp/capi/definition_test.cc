// Graphs that are defined through the C API.
#include <gtest/gtest.h>

#include <cstdlib>
#include <random>

#include "capi/client.h"
#include "headrace/headrace.h"

namespace headrace::client {
namespace {

daliArgDesc_t integer(const char* name, int64_t value, daliDataType_t dtype = DALI_INT32) {
  daliArgDesc_t argument{name, dtype};
  argument.ivalue = value;
  return argument;
}

template <class T>
daliArgDesc_t list(const char* name, daliDataType_t dtype, const std::vector<T>& values) {
  daliArgDesc_t argument{name, dtype};
  argument.size = std::ssize(values);
  argument.arr = values.data();
  return argument;
}

// Starts with the input "x".
class Defining : public testing::Test {
 protected:
  void SetUp() override {
    daliPipelineParams_t params{};
    DALI_SET_PARAM(params, max_batch_size, 2);
    DALI_SET_PARAM(params, seed, 5);
    daliPipeline_h made = nullptr;
    EXPECT_OK(daliPipelineCreate(&made, &params));
    pipeline.reset(made);
    daliPipelineIODesc_t input{"x"};
    DALI_SET_PARAM(input, dtype, DALI_INT64);
    EXPECT_OK(daliPipelineAddExternalInput(pipeline, &input));
  }

  daliResult_t add(const char* schema, const char* input, const char* output,
                   const std::vector<daliArgDesc_t>& constants = {},
                   const std::vector<daliArgInputDesc_t>& nodes = {}) {
    const daliIODesc_t from{input}, to{output};
    const daliOperatorDesc_t desc{schema,
                                  nullptr,
                                  DALI_BACKEND_CPU,
                                  input != nullptr,
                                  1,
                                  static_cast<int>(constants.size()),
                                  static_cast<int>(nodes.size()),
                                  &from,
                                  &to,
                                  constants.data(),
                                  nodes.data()};
    return daliPipelineAddOperator(pipeline, &desc);
  }

  Numbers result(const char* edge, const Numbers& fed) {
    const daliPipelineIODesc_t wanted{edge};
    EXPECT_OK(daliPipelineSetOutputs(pipeline, 1, &wanted));
    EXPECT_OK(daliPipelineBuild(pipeline));
    feed(pipeline, fed);
    return read(output(run(pipeline)));
  }

  PipelineHandle pipeline;
};

TEST_F(Defining, ConstantsOfEveryFormReachTheOperator) {
  const std::vector<int> axes{0};
  const std::vector<int64_t> shape{5};
  daliArgDesc_t fill{"fill_value", DALI_FLOAT};
  fill.fvalue = -7;
  EXPECT_OK(add("Pad", "x", "padded",
                {list("axes", DALI_INT_VEC, axes), list("shape", DALI_INT64_VEC, shape), fill}));
  EXPECT_OK(add("Cast", "padded", "y", {integer("dtype", DALI_INT64, DALI_UINT8)}));
  EXPECT_EQ(result("y", {1, 2, 3}), (Numbers{1, 2, 3, -7, -7}));
}

TEST_F(Defining, AnArgumentComesFromAnEdge) {
  const std::vector<int> four{4};
  EXPECT_OK(add("Constant", nullptr, "length", {list("idata", DALI_INT_VEC, four)}));
  EXPECT_OK(add("Pad", "x", "y", {integer("axes", 0)}, {{"shape", "length"}}));
  EXPECT_EQ(result("y", {9}), (Numbers{9, 0, 0, 0}));
}

TEST_F(Defining, ARefusedOperatorLeavesNoTrace) {
  const auto refused = [&](daliResult_t got, daliResult_t expected, const char* words) {
    EXPECT_EQ(got, expected) << words;
    EXPECT_TRUE(error_mentions(words)) << daliGetLastErrorMessage();
  };
  const daliArgDesc_t to_int64 = integer("dtype", DALI_INT64);
  const std::vector<const char*> no_text{nullptr};
  daliArgDesc_t negative = list("dtype", DALI_STRING_VEC, no_text);
  negative.size = -1;
  refused(add("Cats", "x", "y"), DALI_ERROR_INVALID_OPERATION, "Cats");
  refused(add("Cast", "x", "y"), DALI_ERROR_INVALID_OPERATION, "`dtype` is required");
  refused(add("Cast", "x", "y", {integer("dtyp", 1)}), DALI_ERROR_INVALID_KEY, "`dtyp`");
  refused(add("Cast", "z", "y", {to_int64}), DALI_ERROR_INVALID_OPERATION, "\"z\"");
  refused(add("Cast", "x", "x", {to_int64}), DALI_ERROR_INVALID_OPERATION, "named \"x\" too");
  refused(add("Cast", "x", "y", {to_int64, to_int64}), DALI_ERROR_INVALID_ARGUMENT, "twice");
  refused(add("Cast", "x", nullptr), DALI_ERROR_INVALID_ARGUMENT, "outputs[0].name");
  refused(add(nullptr, "x", "y"), DALI_ERROR_INVALID_ARGUMENT, "schema_name");
  refused(add("Cast", "x", "y", {negative}), DALI_ERROR_INVALID_ARGUMENT, "-1 items");
  refused(add("Cast", "x", "y", {list("dtype", DALI_STRING_VEC, no_text)}),
          DALI_ERROR_INVALID_ARGUMENT, "NULL");
  refused(add("Cast", "x", "y", {integer("dtype", 1, DALI_FLOAT64)}), DALI_ERROR_INVALID_ARGUMENT,
          "no type of an argument");
  refused(add("Cast", "x", "y", {integer("dtype", -1, DALI_UINT64)}), DALI_ERROR_INVALID_ARGUMENT,
          "does not fit");
  refused(daliPipelineAddOperator(pipeline, nullptr), DALI_ERROR_INVALID_ARGUMENT, "desc");
  refused(daliPipelineSetOutputs(pipeline, -1, nullptr), DALI_ERROR_INVALID_ARGUMENT, "outputs");
  refused(daliPipelineBuild(pipeline), DALI_ERROR_INVALID_OPERATION, "at least one output");

  EXPECT_OK(add("Cast", "x", "y", {to_int64}));
  EXPECT_EQ(result("y", {4}), Numbers{4});
  refused(add("Cast", "x", "late", {to_int64}), DALI_ERROR_INVALID_OPERATION, "is built");
}

TEST_F(Defining, NoOutputsKeepThoseThatAreSet) {
  const daliPipelineIODesc_t two[] = {{"x"}, {"x"}};
  EXPECT_OK(daliPipelineSetOutputs(pipeline, 2, two));
  EXPECT_OK(daliPipelineSetOutputs(pipeline, 0, nullptr));
  int count = 0;
  EXPECT_OK(daliPipelineGetOutputCount(pipeline, &count));
  EXPECT_EQ(count, 2);
}

TEST_F(Defining, ASavedPipelineCanBeAddedTo) {
  EXPECT_OK(add("MakeContiguous", "x", "y"));
  const daliPipelineIODesc_t wanted{"y"};
  EXPECT_OK(daliPipelineSetOutputs(pipeline, 1, &wanted));
  const char* bytes = nullptr;
  size_t size = 0;
  EXPECT_OK(headracePipelineSerialize(pipeline, &bytes, &size));
  EXPECT_TRUE(headraceIsSavedPipeline(bytes, size));

  const daliPipelineParams_t as_saved{};
  daliPipeline_h loaded = nullptr;
  EXPECT_OK(daliPipelineDeserialize(&loaded, bytes, size, &as_saved));
  pipeline.reset(loaded);
  EXPECT_OK(add("Copy", "y", "z"));  // the first name that it makes up is taken
  EXPECT_EQ(result("z", {3, 1}), (Numbers{3, 1}));
}

TEST_F(Defining, AnInputMayHaveTheNameThatOldFilesGiveIt) {
  EXPECT_OK(add("_ExternalSource", nullptr, "old"));
  EXPECT_EQ(result("x", {2}), Numbers{2});
  int count = 0;
  EXPECT_OK(daliPipelineGetInputCount(pipeline, &count));
  EXPECT_EQ(count, 2);
}

TEST_F(Defining, RandomDescriptionsGiveResultsAndNeverHarm) {
  std::mt19937 random(3);
  const auto any_of = [&](auto list) { return list[random() % list.size()]; };
  const std::vector<const char*> schemas{"Cast", "Pad", "Flip", "Constant", "Reshape", ""};
  const std::vector<const char*> names{"dtype", "axes", "shape", "device", "name", "preserve", ""};
  const std::vector<int> values{1, -3, 7};
  int accepted = 0;
  for (int i = 0; i < 3000; i++) {
    std::vector<daliArgDesc_t> constants(random() % 3);
    for (daliArgDesc_t& argument : constants) {
      argument = random() % 2
                     ? list(any_of(names), DALI_INT_VEC, values)
                     : integer(any_of(names), any_of(values), daliDataType_t(random() % 12));
    }
    const std::string output = "edge " + std::to_string(random() % 500);
    accepted += add(any_of(schemas), "x", output.c_str(), constants) == DALI_SUCCESS;
  }
  EXPECT_GT(accepted, 0);
  EXPECT_LT(accepted, 500);
}

TEST_F(Defining, TheChosenVersionOfDaliDecidesTheSignOfARemainder) {
  daliArgDesc_t expression{"expression_desc", DALI_STRING};
  expression.str = "mod(&0 $0:int64)";
  const std::vector<int> three{3};
  setenv("HEADRACE_DALI_VERSION", "2.4", 1);
  EXPECT_OK(add("ArithmeticGenericOp", "x", "y",
                {expression, list("integer_constants", DALI_INT_VEC, three)}));
  unsetenv("HEADRACE_DALI_VERSION");
  EXPECT_EQ(result("y", {-7, 7}), (Numbers{-1, 1}));
}

}  // namespace
}  // namespace headrace::client
