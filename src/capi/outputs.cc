// The calls that pop iterations, and read their outputs.
#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include "capi/boundary.h"
#include "capi/held_outputs.h"
#include "capi/held_pipeline.h"
#include "headrace/headrace.h"

using namespace headrace;
using namespace headrace::capi;

namespace {

using Seconds = std::chrono::duration<double>;

// As good as for ever, and safe to turn into nanoseconds.
constexpr Seconds kLongestWait = std::chrono::hours(24 * 365);

daliPipelineOutputs_h pop(daliPipeline_h pipeline, Seconds timeout,
                          std::optional<gpu::Stream> stream) {
  Pipeline& engine = object_of(pipeline).engine_to_run();
  if (stream) gpu::require_device(engine.params().device_id.value_or(0));

  const auto wait = std::chrono::ceil<std::chrono::nanoseconds>(std::min(timeout, kLongestWait));
  std::optional<Outputs> outputs = engine.pop(wait);
  if (!outputs) {
    throw ResultError(DALI_ERROR_TIMEOUT,
                      fmt::format("no iteration ended within {} seconds", timeout.count()));
  }
  return new HeldOutputs(std::move(*outputs), stream);
}

daliResult_t found_or_absent(const char* text) {
  return text != nullptr ? DALI_SUCCESS : DALI_NO_DATA;
}

}  // namespace

daliResult_t daliPipelinePopOutputs(daliPipeline_h pipeline, daliPipelineOutputs_h* out) {
  return guarded_new(out, [&] { return pop(pipeline, kLongestWait, std::nullopt); });
}

daliResult_t daliPipelinePopOutputsAsync(daliPipeline_h pipeline, daliPipelineOutputs_h* out,
                                         cudaStream_t stream) {
  return guarded_new(out, [&] { return pop(pipeline, kLongestWait, stream); });
}

daliResult_t headracePipelinePopOutputsTimeout(daliPipeline_h pipeline, daliPipelineOutputs_h* out,
                                               double seconds, const cudaStream_t* stream) {
  return guarded_new(out, [&] {
    if (!(seconds >= 0)) fail(ErrorKind::kValue, "`seconds` must be 0 or more, got {}", seconds);
    return pop(pipeline, Seconds(seconds), optional_stream(stream));
  });
}

daliResult_t daliPipelineOutputsDestroy(daliPipelineOutputs_h outputs) {
  return guarded([&] { delete &object_of(outputs); });
}

daliResult_t daliPipelineOutputsGet(daliPipelineOutputs_h outputs, daliTensorList_h* out,
                                    int index) {
  return guarded_new(out, [&] { return object_of(outputs).new_reference(index); });
}

daliResult_t daliPipelineOutputsGetTrace(daliPipelineOutputs_h outputs, const char** value,
                                         const char* operator_name, const char* trace_name) {
  return guarded([&] {
    *not_null(value, "value") = object_of(outputs).trace(not_null(operator_name, "operator_name"),
                                                         not_null(trace_name, "trace_name"));
    return found_or_absent(*value);
  });
}

daliResult_t daliPipelineOutputsGetTraces(daliPipelineOutputs_h outputs,
                                          const daliOperatorTrace_t** traces, int* count) {
  return guarded([&] {
    const std::vector<daliOperatorTrace_t>& all = object_of(outputs).traces();
    not_null(count, "count");
    *not_null(traces, "traces") = all.data();
    *count = std::ssize(all);
  });
}

daliResult_t headracePipelineOutputsGetDataId(daliPipelineOutputs_h outputs, const char** data_id,
                                              const char* input_name) {
  return guarded([&] {
    *not_null(data_id, "data_id") = object_of(outputs).data_id(not_null(input_name, "input_name"));
    return found_or_absent(*data_id);
  });
}
