// Popping iterations, and the handles that hold their outputs.
#include <algorithm>
#include <chrono>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "capi/boundary.h"
#include "capi/held_batch.h"
#include "capi/held_pipeline.h"
#include "headrace/headrace.h"

using namespace headrace;
using namespace headrace::capi;

// Owns all that it hands out, and knows nothing of the pipeline. Safe on any thread.
struct _DALIPipelineOutputs {
 public:
  static constexpr const char* kName = "outputs";

  _DALIPipelineOutputs(Outputs outputs, std::optional<gpu::Stream> stream)
      : outputs_(std::move(outputs)), stream_(stream), handles_(outputs_.lists.size()) {}

  ~_DALIPipelineOutputs() {
    for (_DALITensorList* list : handles_) {
      if (list != nullptr && list->drop_reference() == 0) delete list;
    }
  }

  // A list that is never asked for is on no client's stream, so its memory is free at once.
  daliTensorList_h new_reference(int index) {
    const std::lock_guard lock(mutex_);
    _DALITensorList*& handle = item_at(handles_, index, "output");
    if (handle == nullptr) handle = wrap(outputs_.lists[index]);
    handle->add_reference();
    return handle;
  }

  const std::vector<daliOperatorTrace_t>& traces() {
    const std::lock_guard lock(mutex_);
    for (size_t i = traces_.size(); i < outputs_.traces.size(); i++) {
      const Trace& trace = outputs_.traces[i];
      traces_.push_back({trace.operator_name.c_str(), trace.key.c_str(), trace.value.c_str()});
    }
    return traces_;
  }

  const char* trace(std::string_view operator_name, std::string_view key) const {
    for (const Trace& trace : outputs_.traces) {
      if (trace.operator_name == operator_name && trace.key == key) return trace.value.c_str();
    }
    return nullptr;
  }

  const char* data_id(const char* input) const {
    const auto found = outputs_.data_ids.find(input);
    return found == outputs_.data_ids.end() ? nullptr : found->second.c_str();
  }

 private:
  _DALITensorList* wrap(TensorList& list) const {
    // A host output may be pinned memory that was fed, or that the GPU wrote.
    const Buffer* memory = list.size() > 0 ? list.samples[0].owner.get() : nullptr;
    const auto is_in_memory = [&](const Tensor& sample) { return sample.owner.get() == memory; };
    if (memory != nullptr && memory->place().is_pinned() &&
        std::ranges::all_of(list.samples, is_in_memory)) {
      list.place = memory->place();
    }
    const Place place = list.place;
    auto handle = std::make_unique<_DALITensorList>(
        std::move(list), place == Place::host() ? std::nullopt : stream_);
    // The data is complete, and an event that was never recorded says so to those who ask.
    if (place.on_gpu()) handle->order().ready_event(true);
    return handle.release();
  }

  Outputs outputs_;
  const std::optional<gpu::Stream> stream_;
  std::mutex mutex_;
  std::vector<_DALITensorList*> handles_;  // each null or one reference
  std::vector<daliOperatorTrace_t> traces_;
};

namespace {

using Seconds = std::chrono::duration<double>;

// As good as for ever, and safe to turn into nanoseconds.
constexpr Seconds kLongestWait = std::chrono::hours(24 * 365);

daliPipelineOutputs_h pop(daliPipeline_h pipeline, Seconds timeout,
                          std::optional<gpu::Stream> stream) {
  Pipeline& engine = object_of(pipeline).engine();
  if (stream) gpu::require_device(engine.params().device_id.value_or(0));

  const auto wait = std::chrono::ceil<std::chrono::nanoseconds>(std::min(timeout, kLongestWait));
  std::optional<Outputs> outputs = engine.pop(wait);
  if (!outputs) {
    throw ResultError(DALI_ERROR_TIMEOUT,
                      fmt::format("no iteration ended within {} seconds", timeout.count()));
  }
  return new _DALIPipelineOutputs(std::move(*outputs), stream);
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
