// The outputs of one iteration as a C++ object. A pointer to it is a daliPipelineOutputs_h.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "dali/c_api_2/data_objects.h"
#include "dali/glue/outputs_handle.h"
#include "dali/pipeline/pipeline.h"

namespace dali::c_api {

class PipelineOutputs : public _DALIPipelineOutputs {
 public:
  // Waits for the pipeline's oldest iteration. With a stream, as daliPipelinePopOutputsAsync.
  explicit PipelineOutputs(Pipeline* pipeline, AccessOrder order = AccessOrder::host())
      : _DALIPipelineOutputs{detail::object_at<Pipeline>(pipeline)->pop(order)} {}
  ~PipelineOutputs() { daliPipelineOutputsDestroy(self); }
  DISABLE_COPY_MOVE_ASSIGN(PipelineOutputs);

  // The list may outlive this object.
  RefCountedPtr<ITensorList> Get(int index) {
    return RefCountedPtr<ITensorList>(ToPointer(*detail::ask(daliPipelineOutputsGet, self, index)));
  }

  // The texts of these two last as long as this object.
  span<daliOperatorTrace_t> GetTraces() {
    int count = 0;
    const daliOperatorTrace_t* traces = *detail::ask(daliPipelineOutputsGetTraces, self, &count);
    return {const_cast<daliOperatorTrace_t*>(traces), count};
  }

  std::optional<std::string_view> GetTrace(std::string_view operator_name,
                                           std::string_view trace_name) const {
    return detail::ask(daliPipelineOutputsGetTrace, self, std::string(operator_name).c_str(),
                       std::string(trace_name).c_str());
  }
};

// The handle still owns the outputs, so do not delete the result.
inline PipelineOutputs* ToPointer(daliPipelineOutputs_h handle) {
  return detail::object_at<PipelineOutputs>(handle);
}

}  // namespace dali::c_api
