// What an outputs handle stands for.
#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "capi/boundary.h"
#include "capi/held_batch.h"
#include "dali/glue/outputs_handle.h"
#include "exec/pipeline.h"

namespace headrace::capi {

// Owns all that it hands out, and knows nothing of the pipeline. Safe on any thread.
class HeldOutputs : public _DALIPipelineOutputs {
 public:
  HeldOutputs(Outputs outputs, std::optional<gpu::Stream> stream)
      : _DALIPipelineOutputs{this},
        outputs_(std::move(outputs)),
        stream_(stream),
        handles_(outputs_.lists.size()) {}

  ~HeldOutputs() {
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

inline HeldOutputs& object_of(daliPipelineOutputs_h handle) {
  if (handle == nullptr) throw ResultError(DALI_ERROR_INVALID_HANDLE, "the outputs handle is NULL");
  return *static_cast<HeldOutputs*>(handle->self);
}

}  // namespace headrace::capi
