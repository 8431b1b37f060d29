// What the tests of the C API share. It calls only what DALI's library has too.
#pragma once

#include <numeric>
#include <string>
#include <vector>

#include "dali/dali_cpp_wrappers.h"
#include "graph/serialization/serialization.h"
#include "pipeline_builder.h"

#define EXPECT_OK(call) EXPECT_EQ(call, DALI_SUCCESS) << daliGetLastErrorMessage()

namespace headrace::client {

using namespace dali::c_api;
using Numbers = std::vector<int64_t>;

constexpr daliBufferPlacement_t kHost{DALI_STORAGE_CPU, 0, false};
constexpr daliFeedInputFlags_t kDefaultFeed{};

inline bool error_mentions(std::string_view words) {
  return std::string_view(daliGetLastErrorMessage()).find(words) != std::string_view::npos;
}

inline PipelineHandle load(const PipelineDef& def, const daliPipelineParams_t& overrides = {}) {
  const std::string bytes = serialize_pipeline(def);
  daliPipeline_h pipeline = nullptr;
  EXPECT_OK(daliPipelineDeserialize(&pipeline, bytes.data(), bytes.size(), &overrides));
  return PipelineHandle(pipeline);
}

inline PipelineHandle build(const PipelineDef& def, const daliPipelineParams_t& overrides = {}) {
  PipelineHandle pipeline = load(def, overrides);
  EXPECT_OK(daliPipelineBuild(pipeline));
  return pipeline;
}

// Input "x" is int64 with the layout "W". Output 0 is x, and output 1 a copy that a worker makes.
inline PipelineDef echo(Device device = Device::kCpu) {
  const Backend backend = device == Device::kGpu ? Backend::kGpu : Backend::kCpu;
  const int64_t int64 = DALI_INT64;
  PipelineBuilder graph;
  const EdgeRef x = graph.add("ExternalSource", "x", {},
                              {{"dtype", int64}, {"layout", std::string("W")}}, backend);
  const EdgeRef wide = graph.add("Cast", "wide", {x}, {{"dtype", int64_t{DALI_FLOAT64}}}, backend);
  return graph.with_outputs({x, graph.add("Cast", "copy", {wide}, {{"dtype", int64}}, backend)});
}

inline TensorListHandle new_list(daliBufferPlacement_t placement = kHost) {
  daliTensorList_h list = nullptr;
  EXPECT_OK(daliTensorListCreate(&list, placement));
  return TensorListHandle(list);
}

inline void* data_of(daliTensorList_h list, int sample = 0) {
  daliTensorDesc_t desc{};
  EXPECT_OK(daliTensorListGetTensorDesc(list, &desc, sample));
  return desc.data;
}

// One sample.
inline TensorListHandle list_of(const Numbers& values) {
  TensorListHandle list = new_list();
  const int64_t size = std::ssize(values);
  EXPECT_OK(daliTensorListResize(list, 1, 1, &size, DALI_INT64, "W"));
  std::copy(values.begin(), values.end(), static_cast<int64_t*>(data_of(list)));
  return list;
}

inline Numbers read(daliTensorList_h list) {
  size_t bytes = 0;
  EXPECT_OK(daliTensorListGetByteSize(list, &bytes));
  Numbers values(bytes / sizeof(int64_t));
  EXPECT_OK(daliTensorListCopyOut(list, values.data(), kHost, nullptr, DALI_COPY_SYNC));
  return values;
}

inline void feed(daliPipeline_h pipeline, const Numbers& values, const char* data_id = nullptr) {
  EXPECT_OK(daliPipelineFeedInput(pipeline, "x", list_of(values), data_id, kDefaultFeed, nullptr));
}

inline PipelineOutputsHandle pop(daliPipeline_h pipeline) {
  daliPipelineOutputs_h outputs = nullptr;
  EXPECT_OK(daliPipelinePopOutputs(pipeline, &outputs));
  return PipelineOutputsHandle(outputs);
}

inline PipelineOutputsHandle run(daliPipeline_h pipeline) {
  EXPECT_OK(daliPipelineRun(pipeline));
  return pop(pipeline);
}

inline TensorListHandle output(daliPipelineOutputs_h outputs, int index = 0) {
  daliTensorList_h list = nullptr;
  EXPECT_OK(daliPipelineOutputsGet(outputs, &list, index));
  return TensorListHandle(list);
}

// Appends 'b' to the log for the buffer, and 'c' for the context.
inline daliDeleter_t logging_deleter(std::string& log) {
  return {&log, [](void* text) { *static_cast<std::string*>(text) += 'c'; },
          [](void* text, void*, const cudaStream_t*) { *static_cast<std::string*>(text) += 'b'; }};
}

}  // namespace headrace::client
