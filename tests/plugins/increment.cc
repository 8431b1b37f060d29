// An operator that adds one, or fails as a call to the system might. The tests bring it into a
// process in every way that there is.
#include "dali/pipeline/operator/operator.h"

#ifdef LOOKS_UP_EARLY
#include "dali/dali.h"

// This comes before the operator below is declared.
extern "C" daliPipeline_h open_pipeline(const char* path);
static const daliPipeline_h early = open_pipeline(std::getenv("SAVED_PIPELINE"));
#endif

struct Increment : dali::Operator<dali::CPUBackend> {
  using Operator::Operator;
  bool SetupImpl(std::vector<dali::OutputDesc>& outputs, const dali::Workspace& ws) override {
    outputs = {{ws.GetInputShape(0), DALI_INT32}};
    return true;
  }
  void RunImpl(dali::Workspace& ws) override {
    if (const int code = spec_.GetArgument<int>("errno"); code != 0) {
      throw std::system_error(code, std::generic_category(), "the table");
    }
    for (int i = 0; i < ws.GetInputBatchSize(0); i++) {
      *ws.Output<dali::CPUBackend>(0).mutable_tensor<int>(i) =
          *ws.Input<dali::CPUBackend>(0).tensor<int>(i) + 1;
    }
  }
};

DALI_REGISTER_OPERATOR(Increment, Increment, dali::CPU);
DALI_SCHEMA(Increment).NumInput(1).NumOutput(1).AddOptionalArg("errno", "Fails with this.", 0);
