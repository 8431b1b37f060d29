// Counts the bytes of each sample by their value modulo `n_bins`. The source also builds for DALI.
#pragma once

#include <vector>

#include "dali/pipeline/operator/checkpointing/stateless_operator.h"
#include "dali/pipeline/operator/operator.h"

namespace example {

template <class Backend>
class NaiveHistogram : public dali::StatelessOperator<Backend> {
 public:
  explicit NaiveHistogram(const dali::OpSpec& spec)
      : dali::StatelessOperator<Backend>(spec), bins_(spec.GetArgument<int>("n_bins")) {
    DALI_ENFORCE(bins_ > 0, "`n_bins` must be positive");
  }

 protected:
  // Describes the outputs, and returns true to have them allocated.
  bool SetupImpl(std::vector<dali::OutputDesc>& outputs, const dali::Workspace& ws) override {
    DALI_ENFORCE(ws.GetInputDataType(0) == DALI_UINT8, "the input must be uint8");
    outputs = {{dali::uniform_list_shape(ws.GetInputBatchSize(0), {bins_}), DALI_INT32}};
    return true;
  }

  void RunImpl(dali::Workspace& ws) override;

 private:
  int bins_;
};

}  // namespace example
