// What the tests of DALI's older interfaces share. They see only the public headers.
#pragma once

#include "dali/c_api.h"
// The rest may come in any order.
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "dali/pipeline/pipeline.h"

using Ints = std::vector<int>;
using Shapes = std::vector<int64_t>;

class OnEachDevice : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (on_gpu() && daliPreallocateDeviceMemory2(1, 0) != DALI_SUCCESS) GTEST_SKIP() << "no GPU";
  }

  bool on_gpu() const { return GetParam() == std::string("Gpu"); }
  std::string device() const { return on_gpu() ? "gpu" : "cpu"; }

  dali::OpSpec doubling(const std::string& input, const std::string& output) const {
    return dali::OpSpec("ArithmeticGenericOp")
        .AddArg("device", device())
        .AddArg("expression_desc", "mul(&0 $0:int32)")
        .AddArg("integer_constants", Ints{2})
        .AddInput(input, device())
        .AddOutput(output, dali::ParseStorageDevice(device()));
  }
};

#define ON_EACH_DEVICE(Suite)                                      \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("Cpu", "Gpu"), \
                           [](const auto& each) { return std::string(each.param); })

template <class Call>
std::string refusal_of(Call call) {
  try {
    call();
  } catch (const dali::DALIException& error) {
    return error.what();
  }
  return "accepted";
}

#define EXPECT_REFUSED(call, words) \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, words, refusal_of([&] { call; }))
