// Operators that between them use the headers as DALI's users do. What this file says must keep
// compiling, so it is only added to.
#include "dali/core/convert.h"
#include "dali/pipeline/operator/arg_helper.h"
#include "dali/pipeline/operator/checkpointing/stateless_operator.h"
#include "headrace/plugin_source.h"

using namespace dali;

namespace kit {

struct Unsized : StatelessOperator<CPUBackend> {
  using StatelessOperator::StatelessOperator;
  bool SetupImpl(std::vector<OutputDesc>&, const Workspace&) override { return false; }
};

template <class Backend>
class Scale : public StatelessOperator<Backend> {
 public:
  explicit Scale(const OpSpec& spec) : StatelessOperator<Backend>(spec), shift_("shift", spec) {}

 protected:
  USE_OPERATOR_MEMBERS();
  bool CanInferOutputs() const override { return true; }
  bool SetupImpl(std::vector<OutputDesc>& outputs, const workspace_t<Backend>& ws) override {
    const auto& in = ws.template Input<Backend>(0);
    shift_.Acquire(spec_, ws, in.num_samples());
    outputs = {{in.shape(), in.type()},
               {uniform_list_shape(in.num_samples(), {}), dali::DALI_INT64}};
    return true;
  }
  void RunImpl(HostWorkspace& ws) override {
    const auto& in = ws.Input<Backend>(0);
    auto& out = ws.Output<Backend>(0);
    out.SetLayout(in.GetLayout());
    for (int i = 0; i < in.num_samples(); i++) {
      ws.GetThreadPool().AddWork([&, i](int thread) {
        DALI_ENFORCE_VALID_INDEX(thread, num_threads_);
        const float factor = spec_.template GetArgument<float>("factor", &ws, i);
        TYPE_SWITCH(in.type(), type2id, T, (dali::uint8, int16_t, float16, float),
                    (const auto from = view<const T>(in[i]);
                     for (int64_t k = 0; k < from.num_elements(); k++) {
                       view<T>(out[i]).data[k] =
                           ConvertSat<T>(from.data[k] * factor + *shift_[i].data);
                     }),
                    DALI_FAIL("cannot scale ", in.type()));
        *ws.Output<Backend>(1)[i].template mutable_data<int64_t>() = volume(in.tensor_shape(i));
      });
    }
    ws.GetThreadPool().RunAll();
    ws.SetOperatorTrace("shape", make_string(in.tensor_shape(0)));
  }

 private:
  ArgValue<float> shift_;
};

struct Reverse : Unsized {
  using Unsized::Unsized;
  void RunImpl(SampleWorkspace& ws) override {
    const auto& in = ws.Input<CPUBackend>(0);
    DALI_ENFORCE(in.size() > 0, "nothing to reverse in sample ", ws.data_idx());
    auto& out = ws.Output<CPUBackend>(0);
    out.Resize({in.size()}, in.type());
    out.SetLayout("X");
    std::reverse_copy(in.data<uint8_t>(), in.data<uint8_t>() + in.size(),
                      out.mutable_data<uint8_t>());
  }
};

// Gives the batch before, and then this one through a pool of its own.
struct Delay : Unsized {
  using Unsized::Unsized;
  void RunImpl(Workspace& ws) override {
    const auto& in = ws.Input<CPUBackend>(0);
    ws.Output<CPUBackend>(0).ShareData(kept.num_samples() > 0 ? kept : in);
    kept.ShareData(in);
    auto& copy = ws.Output<CPUBackend>(1);
    copy.SetupLike(in);
    copy.SetSize(in.num_samples());
    for (int i = 0; i < in.num_samples(); i++) {
      pool.AddWork([&, i](int) { copy.CopySample(i, in, i); }, 0, true);
    }
    pool.WaitForWork();
  }
  TensorList<CPUBackend> kept;
  ThreadPool pool{2, CPU_ONLY_DEVICE_ID, false, "delay"};
};

struct Counter : Unsized {
  explicit Counter(const OpSpec& spec) : Unsized(spec) {
    for (const auto& word : spec.GetRepeatedArgument<string>("words")) next += word.size();
    DALI_ENFORCE(next < 100, "too many letters");
  }
  void RunImpl(Workspace& ws) override {
    for (int i = 0; i < ws.NumOutput(); i++) {
      auto& out = ws.Output<CPUBackend>(i);
      out.Resize(TensorListShape<0>(ws.GetRequestedBatchSize(i)), DALI_INT32);
      for (int k = 0; k < out.num_samples(); k++) *out.mutable_tensor<int>(k) = next++;
    }
  }
  ReaderMeta GetReaderMeta() const override { return {7, 8, 1, 0, 1, 0}; }
  void SaveState(OpCheckpoint& to, AccessOrder) override { to.MutableCheckpointState() = next; }
  void RestoreState(const OpCheckpoint& from) override { next = from.CheckpointState<int>(); }
  string SerializeCheckpoint(const OpCheckpoint& from) const override {
    return to_string(from.CheckpointState<int>());
  }
  void DeserializeCheckpoint(OpCheckpoint& to, const string& text) const override {
    to.MutableCheckpointState() = std::stoi(text);
  }
  int next = 0;
};

// Gives other shapes each time, and a layout and sources only every other time.
struct Fickle : Unsized {
  using Unsized::Unsized;
  void RunImpl(Workspace& ws) override {
    auto& out = ws.Output<CPUBackend>(0);
    const auto shape = TensorShape<>::filled_shape(1 + turn % 3, 4 - turn % 4);
    out.Resize(uniform_list_shape(ws.GetRequestedBatchSize(0), shape), DALI_INT32);
    if (turn % 2 == 0) out.SetLayout(string(shape.size(), 'X'));
    for (int i = 0; i < out.num_samples(); i++) {
      std::fill_n(out.mutable_tensor<int>(i), volume(out.tensor_shape(i)), turn + i);
      if (turn % 2 == 0) out.SetSourceInfo(i, make_string("turn ", turn));
    }
    turn++;
  }
  int turn = 0;
};

// Goes through GPU memory of its own, and needs no CUDA toolkit.
struct Upload : Operator<MixedBackend> {
  using Operator::Operator;
  bool SetupImpl(std::vector<OutputDesc>&, const MixedWorkspace&) override { return false; }
  void RunImpl(Workspace& ws) override {
    scratch.Copy(ws.Input<CPUBackend>(0), ws.stream());
    ws.Output<GPUBackend>(0).ShareData(scratch);
  }
  TensorList<GPUBackend> scratch;
};

struct Numbers : headrace::DataSource {
  explicit Numbers(const OpSpec& spec) : count(spec.GetArgument<int64_t>("count")) {}
  int64_t size() const override { return count; }
  void load(int64_t index, headrace::Record& record) const override {
    *record.allocate<int64_t>(0, {}) = index;
    record.set_name(make_string("number ", index));
  }
  int64_t count;
};

}  // namespace kit

DALI_SCHEMA(KitShift).AddOptionalArg<float>("shift", "Added last.", 0, true);
DALI_SCHEMA(kit__Scale)
    .DocStr("Scales samples.")
    .NumInput(1)
    .NumOutput(2)
    .InputLayout(0, {"W", "HW"})
    .AddParent("KitShift")
    .AddArg("factor", "Multiplies.", DALI_FLOAT, true);
DALI_REGISTER_OPERATOR(kit__Scale, kit::Scale<CPUBackend>, CPU);

DALI_REGISTER_OPERATOR(kit__deep__Reverse, kit::Reverse, ::dali::CPU);
DALI_SCHEMA(kit__deep__Reverse).NumInput(1).NumOutput(1);

DALI_REGISTER_OPERATOR(kit__Delay, kit::Delay, CPU);
DALI_SCHEMA(kit__Delay).NumInput(1).NumOutput(2);

DALI_REGISTER_OPERATOR(kit__Counter, kit::Counter, CPU);
DALI_SCHEMA(kit__Counter)
    .AddOptionalArg("words", "It starts at their length.", std::vector<string>{"ab", "c"})
    .AddOptionalArg("lambda", "The number of outputs.", 1)
    .OutputFn([](const OpSpec& spec) { return spec.GetArgument<int>("lambda"); });

DALI_REGISTER_OPERATOR(kit__Fickle, kit::Fickle, CPU);
DALI_SCHEMA(kit__Fickle).NumOutput(1);

DALI_REGISTER_OPERATOR(kit__Upload, kit::Upload, Mixed);
DALI_SCHEMA(kit__Upload).NumInput(1).NumOutput(1);

HEADRACE_REGISTER_SOURCE(kit__Numbers, kit::Numbers);
DALI_SCHEMA(kit__Numbers).NumOutput(1).AddArg("count", "How many.", DALI_INT64);
