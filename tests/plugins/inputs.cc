// Operators that are fed. The same source builds for DALI.
#include "dali/pipeline/operator/builtin/input_operator.h"

using namespace dali;

namespace fed {

template <class Backend>
class Numbers : public InputOperator<Backend> {
 public:
  using InputOperator<Backend>::InputOperator;
  const TensorLayout& in_layout() const override { return layout_; }
  int in_ndim() const override { return 1; }
  DALIDataType in_dtype() const override { return DALI_INT32; }

 protected:
  bool SetupImpl(std::vector<OutputDesc>&, const Workspace&) override { return false; }
  std::optional<std::string> data_id_;

 private:
  TensorLayout layout_ = "N";
};

struct Echo : Numbers<CPUBackend> {
  using Numbers::Numbers;
  void RunImpl(Workspace& ws) override {
    HandleDataAvailability();
    ForwardCurrentData(ws.Output<CPUBackend>(0), data_id_, ws.GetThreadPool());
    SetDepletedOperatorTrace(ws, !HasDataInQueue());
  }
};

// Passes each batch on, for any backend. On the CPU it refuses one that starts with a negative
// number.
template <class Backend>
struct Relay : Numbers<Backend> {
  using Numbers<Backend>::Numbers;
  void RunImpl(Workspace& ws) override {
    this->HandleDataAvailability();
    if constexpr (std::is_same_v<Backend, CPUBackend>) {
      DALI_ENFORCE(*this->PeekCurrentData().template tensor<int>(0) >= 0, "a negative number");
      this->ForwardCurrentData(ws.Output<CPUBackend>(0), this->data_id_, ws.GetThreadPool());
    } else {
      this->ForwardCurrentData(ws.Output<GPUBackend>(0), this->data_id_, ws.stream());
    }
    if (this->data_id_) ws.SetOperatorTrace("id", *this->data_id_);
    this->SetDepletedOperatorTrace(ws, !this->HasDataInQueue());
  }
};

// Deals a batch out over as many iterations as it takes.
class Deal : public Numbers<CPUBackend> {
 public:
  explicit Deal(const OpSpec& spec) : Numbers(spec), hand_(spec.GetArgument<int>("hand")) {}

 protected:
  int NextBatchSize() override { return hand_; }
  void Advance() override {}

  void RunImpl(Workspace& ws) override {
    if (next_ == deck_.num_samples()) {
      HandleDataAvailability();
      ForwardCurrentData(deck_, data_id_, ws.GetThreadPool());
      next_ = 0;
    }
    const int count = std::min(hand_, deck_.num_samples() - next_);
    auto &cards = ws.Output<CPUBackend>(0), &places = ws.Output<CPUBackend>(1);
    cards.Resize(uniform_list_shape(count, {1}), DALI_INT32);
    places.Resize(uniform_list_shape(count, {1}), DALI_INT32);
    for (int i = 0; i < count; i++) {
      ws.GetThreadPool().AddWork([&, i, place = next_++](int thread) {
        DALI_ENFORCE(!is_busy_[thread].exchange(true), "two tasks share a thread's number");
        std::this_thread::yield();
        *cards.mutable_tensor<int>(i) = *deck_.tensor<int>(place);
        *places.mutable_tensor<int>(i) = place;
        is_busy_[thread] = false;
      });
    }
    ws.GetThreadPool().RunAll();
    SetDepletedOperatorTrace(ws, next_ == deck_.num_samples() && !HasDataInQueue());
  }

 private:
  int hand_, next_ = 0;
  TensorList<CPUBackend> deck_;
  std::vector<std::atomic<bool>> is_busy_ = std::vector<std::atomic<bool>>(num_threads_);
};

// Feeds itself 1, then 2 2, then 3 3 3, from one list and on a thread of its own.
class Stairs : public Relay<CPUBackend> {
 public:
  explicit Stairs(const OpSpec& spec) : Relay(spec), feeder_([this] { feed(); }) {}
  ~Stairs() override { feeder_.join(); }

 private:
  void feed() {
    TensorList<CPUBackend> batch;
    batch.set_pinned(false);
    for (int size = 1; size <= 3; size++) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      batch.Resize(uniform_list_shape(size, {1}), DALI_INT32);
      for (int i = 0; i < size; i++) *batch.mutable_tensor<int>(i) = size;
      SetDataSource(batch, {}, {}, make_string("step ", size));
    }
  }

  std::thread feeder_;
};

}  // namespace fed

DALI_REGISTER_OPERATOR(fed__Echo, fed::Echo, CPU);
DALI_SCHEMA(fed__Echo).NumOutput(1).AddParent("InputOperatorBase");

DALI_REGISTER_OPERATOR(fed__Relay, fed::Relay<CPUBackend>, CPU);
DALI_REGISTER_OPERATOR(fed__Relay, fed::Relay<GPUBackend>, GPU);
DALI_REGISTER_OPERATOR(fed__Relay, fed::Relay<MixedBackend>, Mixed);
DALI_SCHEMA(fed__Relay).NumInput(0).NumOutput(1).AddParent("InputOperatorBase");

DALI_REGISTER_OPERATOR(fed__Deal, fed::Deal, CPU);
DALI_SCHEMA(fed__Deal).NumOutput(2).AddOptionalArg("hand", "", 2).AddParent("InputOperatorBase");

DALI_REGISTER_OPERATOR(fed__Stairs, fed::Stairs, CPU);
DALI_SCHEMA(fed__Stairs).NumOutput(1).AddParent("InputOperatorBase");
