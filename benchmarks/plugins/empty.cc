// An operator that does nothing, to measure what calling one costs.
#include "dali/pipeline/operator/operator.h"

class Empty : public dali::Operator<dali::CPUBackend> {
 public:
  explicit Empty(const dali::OpSpec& spec) : Operator(spec) {}

  bool SetupImpl(std::vector<dali::OutputDesc>& outputs, const dali::Workspace& ws) override {
    outputs = {{dali::uniform_list_shape(ws.GetRequestedBatchSize(0), {1}), DALI_UINT8}};
    return true;
  }

  void RunImpl(dali::Workspace& /*ws*/) override {}
};

DALI_REGISTER_OPERATOR(Empty, Empty, dali::CPU);

// The seed keeps DALI from merging equal operators.
DALI_SCHEMA(Empty).NumInput(0, 1).NumOutput(1).AddRandomSeedArg();
