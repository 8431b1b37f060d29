// PythonFunction: passes its batch through a function of the user's. It is registered by the Python
// module, so a process without Python does not have it.
#include <utility>

#include "core/gpu_queue.h"
#include "op/op.h"
#include "python/mailbox.h"
#include "python/transfer.h"

namespace headrace::python {
namespace {

struct Arguments {
  int num_outputs;

  static void describe(Schema<Arguments>& s) {
    s.doc("Calls a Python function.");
    s.input("inputs", "What the function takes.").optional();
    s.arg(&Arguments::num_outputs, "num_outputs", 1, "How many results the function gives.");
    // As a hint, this is no part of the graph that a checkpoint must match.
    s.hint("function_id", int64_t{-1}, "The function's number in this process.");
    OpSchema& schema = s.schema();
    schema.is_hidden = schema.never_pruned = true;
    schema.max_inputs = OpSchema::kUnlimited;
    schema.num_outputs = [](const OpSpec& spec) {
      const auto given = spec.arguments.find("num_outputs");
      const int count =
          given == spec.arguments.end() ? 1 : ArgTraits<int>::from_value(given->second);
      if (count < 0) fail(ErrorKind::kValue, "`num_outputs` cannot be negative, got {}", count);
      return count;
    };
  }
};

class PythonFunction final : public BatchOperator {
 public:
  explicit PythonFunction(const Node& node) {
    const auto given = node.spec.arguments.find("function_id");
    if (given != node.spec.arguments.end())
      function_ = ArgTraits<int64_t>::from_value(given->second);
    mailbox_ = Mailbox::find(function_);
    require(mailbox_ != nullptr, "its function was not defined in this pipeline");
  }

  bool is_pure() const override { return false; }
  bool sleeps() const override { return true; }
  void cancel() override { mailbox_->close(); }

  // What the function remembers is the user's to save.
  std::string save_state() override { return {}; }

  void run(Batch& batch) override {
    const Reply reply = mailbox_->call(make_call(batch));
    batch.workspace().note_queueing(reply.queued);
    if (reply.error) report(batch, *reply.error, reply.failed_sample);
    for (size_t i = 0; i < reply.outputs.size(); i++) {
      copy_output(batch, static_cast<int>(i), reply.outputs[i]);
    }
  }

 private:
  static bool on_gpu(const Batch& batch) { return batch.node().backend() == Backend::kGpu; }

  // Other operators may read the same inputs, and functions like to work in place.
  Call make_call(Batch& batch) const {
    Call call{.function = function_, .size = batch.size()};
    if (on_gpu(batch)) {
      batch.gpu().finish();
      call.gpu_id = batch.gpu().device_id();
    }
    for (size_t i = 0; i < batch.node().inputs.size(); i++) {
      call.inputs.push_back(clone(batch.input(static_cast<int>(i)), false));
    }
    return call;
  }

  // A sample's own failure comes with the name of its file.
  [[noreturn]] static void report(const Batch& batch, const std::string& message,
                                  std::optional<int> sample) {
    const Error error(ErrorKind::kFailure, message);
    if (sample) {
      batch.workspace().fail(batch[*sample].index(), batch.node(), std::make_exception_ptr(error));
    }
    throw Error(error);
  }

  // The function may fill the same arrays again in its next call.
  static void copy_output(Batch& batch, int output, const TensorList& result) {
    require(result.size() == batch.size(), "output {} has {} sample(s), but the batch has {}",
            output, result.size(), batch.size());
    require(on_gpu(batch) || !result.place.on_gpu(),
            "output {} is on the GPU, but the operator is on the CPU", output);
    for (int i = 0; i < batch.size(); i++) {
      batch[i].set_output_like(output, result.samples[i]);
    }
    batch.allocate_output(output);
    const Place place = batch.workspace().place(batch.node().outputs[output]);
    result.copy_to(batch[0].output(output).data, place,
                   on_gpu(batch) ? batch.gpu().stream() : nullptr);
    if (on_gpu(batch)) batch.gpu().finish();
  }

  int64_t function_ = -1;
  std::shared_ptr<Mailbox> mailbox_;
};

const auto registered = register_wrapped<Arguments>(
    "PythonFunction", {Backend::kCpu, Backend::kGpu},
    [](const Arguments&, const Node& node) { return std::make_unique<PythonFunction>(node); });

}  // namespace
}  // namespace headrace::python
