// The classes that operators derive from.
#pragma once

#include <string>
#include <vector>

#include "dali/glue/exchange.h"
#include "dali/pipeline/operator/checkpointing/op_checkpoint.h"
#include "dali/pipeline/operator/common.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

// What framework iterators ask of an operator that reads a data set.
struct ReaderMeta {
  Index epoch_size = -1, epoch_size_padded = -1;
  int number_of_shards = -1, shard_id = -1, pad_last_batch = -1, stick_to_shard = -1;

  // Whether all is set.
  operator bool() const {
    return (epoch_size | epoch_size_padded | number_of_shards | shard_id | pad_last_batch |
            stick_to_shard) >= 0;
  }
};

// There is one instance for each node of a graph. Calls on it never overlap.
class OperatorBase {
 public:
  explicit OperatorBase(const OpSpec& spec)
      : spec_(spec),
        num_threads_(spec.GetArgument<int>("num_threads")),
        max_batch_size_(spec.GetArgument<int>("max_batch_size")) {}
  virtual ~OperatorBase() = default;
  DISABLE_COPY_MOVE_ASSIGN(OperatorBase);

  // Return true to have the outputs allocated as described, or false to size them in RunImpl.
  virtual bool SetupImpl(std::vector<OutputDesc>& outputs, const Workspace& ws) = 0;
  virtual void RunImpl(Workspace& ws) = 0;

  virtual bool Setup(std::vector<OutputDesc>& outputs, const Workspace& ws) {
    return SetupImpl(outputs, ws);
  }
  virtual void Run(Workspace& ws) { RunImpl(ws); }

  // Hints that Headrace has no need of.
  virtual bool HasContiguousOutputs() const { return true; }
  virtual bool CanInferOutputs() const { return false; }

  virtual ReaderMeta GetReaderMeta() const { return {}; }

  // Override all four to allow checkpoints, or derive from StatelessOperator.
  virtual void SaveState(OpCheckpoint&, AccessOrder) { CheckpointingUnsupportedError(); }
  virtual void RestoreState(const OpCheckpoint&) { CheckpointingUnsupportedError(); }
  virtual std::string SerializeCheckpoint(const OpCheckpoint&) const {
    CheckpointingUnsupportedError();
  }
  virtual void DeserializeCheckpoint(OpCheckpoint&, const std::string&) const {
    CheckpointingUnsupportedError();
  }

  const OpSpec& GetSpec() const { return spec_; }

 protected:
  template <class T>
  void GetPerSampleArgument(std::vector<T>& values, const std::string& name,
                            const ArgumentWorkspace& ws, int batch_size) {
    ::dali::GetPerSampleArgument(values, name, spec_, ws, batch_size);
  }

  [[noreturn]] void CheckpointingUnsupportedError() const {
    glue::fail(
        "it cannot save its state, which `enable_checkpointing` asks for; derive it from "
        "StatelessOperator, or override SaveState and its three companions");
  }

  const OpSpec spec_;
  int num_threads_, max_batch_size_;
};

template <class Backend>
class Operator : public OperatorBase {
 public:
  explicit Operator(const OpSpec& spec) : OperatorBase(spec) {}
};

// Override either RunImpl: for the whole batch, or for one sample at a time, on many threads.
template <>
class Operator<CPUBackend> : public OperatorBase {
 public:
  explicit Operator(const OpSpec& spec) : OperatorBase(spec) {}

  virtual void RunImpl(SampleWorkspace&) { glue::fail("the operator overrides no RunImpl"); }

  void RunImpl(Workspace& ws) override {
    const auto visit = [](void* self, SampleWorkspace& one) {
      static_cast<Operator*>(self)->RunImpl(one);
    };
    glue::Exchange::for_each_sample(ws, visit, this);
  }
};

}  // namespace HEADRACE_HEADERS
}  // namespace dali

// Lets a class template use its base's members by their plain names.
#define USE_OPERATOR_MEMBERS()              \
  using ::dali::OperatorBase::spec_;        \
  using ::dali::OperatorBase::num_threads_; \
  using ::dali::OperatorBase::max_batch_size_
