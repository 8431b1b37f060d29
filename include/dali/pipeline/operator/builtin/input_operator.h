// An operator that is fed by name, as an external source is, and does what it likes with the data.
// Its schema has the parent "InputOperatorBase", which brings `blocking` and `no_copy`.
#pragma once

#include <optional>
#include <random>  // as with reader_op.h, such operators use it without including it
#include <string>
#include <utility>
#include <vector>

#include "dali/core/nvtx.h"
#include "dali/glue/feed_queue.h"
#include "dali/pipeline/operator/batch_size_provider.h"
#include "dali/pipeline/operator/operator.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

// DEFAULT leaves it to the argument `no_copy`.
enum class InputOperatorCopyMode { DEFAULT, FORCE_COPY, FORCE_NO_COPY };

struct InputOperatorSettingMode {
  bool sync = false, use_copy_kernel = false;  // hints: a copy has always ended on return
  InputOperatorCopyMode copy_mode = InputOperatorCopyMode::DEFAULT;
};

template <class Backend>
class InputOperator : public Operator<Backend>, public virtual BatchSizeProvider {
  using InBackend = std::conditional_t<glue::kOnGpu<Backend>, GPUBackend, CPUBackend>;
  using Queue = glue::FeedQueue<InBackend>;

 public:
  explicit InputOperator(const OpSpec& spec)
      : Operator<Backend>(spec),
        device_id_(spec.GetArgument<int>("device_id")),
        blocking_(spec.GetArgument<bool>("blocking")),
        no_copy_(spec.GetArgument<bool>("no_copy")) {}

  // What it wants to be fed, for clients that ask. Empty, -1 and DALI_NO_TYPE leave that open.
  virtual const TensorLayout& in_layout() const = 0;
  virtual int in_ndim() const = 0;
  virtual DALIDataType in_dtype() const = 0;

  // Queues a batch, as feeding does. Safe on any thread.
  template <class From>
  void SetDataSource(const TensorList<From>& batch, AccessOrder order = {},
                     InputOperatorSettingMode mode = {},
                     std::optional<std::string> data_id = std::nullopt) {
    if (batch.num_samples() == 0) glue::fail("a batch that is fed must have samples");
    typename Queue::Node entry(1);
    TensorList<InBackend>& queued = entry.front().batch;
    entry.front().data_id = std::move(data_id);
    if constexpr (std::is_same_v<From, InBackend>) {
      if (!WouldCopy(mode.copy_mode)) queued.ShareData(batch);
    }
    if (queued.num_samples() == 0) {
      if (glue::kOnGpu<InBackend>) queued.set_device_id(device_id_);
      queued.Copy(batch, order);
    }
    AccessOrder::host().wait(order ? order : batch.order());
    queued.set_order(AccessOrder::host(), false);
    queue_.push(std::move(entry));
  }

  template <class From>
  void SetDataSource(const std::vector<Tensor<From>>& samples, AccessOrder order = {},
                     InputOperatorSettingMode mode = {},
                     std::optional<std::string> data_id = std::nullopt) {
    TensorList<From> batch(static_cast<int>(samples.size()));
    for (int i = 0; i < batch.num_samples(); i++) {
      AccessOrder::host().wait(order ? order : samples[i].order());
      batch.SetSample(i, samples[i]);
    }
    SetDataSource(batch, order, mode, std::move(data_id));
  }

  bool WouldCopy(InputOperatorCopyMode mode) const {
    return mode == InputOperatorCopyMode::DEFAULT ? !no_copy_
                                                  : mode == InputOperatorCopyMode::FORCE_COPY;
  }

  // From now on, nothing waits for data.
  void BreakWaiting() { queue_.stop_waiting(); }

 protected:
  bool HasDataInQueue() const { return !queue_.empty(); }

  // Returns once the queue has a batch. Without `blocking`, an empty queue is an error.
  void HandleDataAvailability() { queue_.require_batch(blocking_ && planned_turn_ == 0); }

  const TensorList<InBackend>& PeekCurrentData() { return queue_.front().batch; }

  // These take the oldest batch from the queue, and return whether it had to be copied.
  bool ForwardCurrentData(TensorList<CPUBackend>& target, std::optional<std::string>& data_id,
                          ThreadPool& /*pool*/) {
    return forward(target, data_id, AccessOrder::host());
  }
  bool ForwardCurrentData(TensorList<GPUBackend>& target, std::optional<std::string>& data_id,
                          cudaStream_t stream = nullptr) {
    return forward(target, data_id, stream);
  }

  // Unless both are overridden, each iteration waits for a batch of its own, and has its size.
  int NextBatchSize() override { return queue_.size_of_unclaimed(); }
  void Advance() override { queue_.claim(planned_turn_); }

  // Tells the client whether it must feed more before the next iteration.
  void SetDepletedOperatorTrace(Workspace& ws, bool depleted) {
    ws.SetOperatorTrace("depleted", depleted ? "true" : "false");
  }

  int device_id_;
  bool blocking_, no_copy_;

 private:
  friend class glue::Adapter;

  template <class To>
  bool forward(TensorList<To>& target, std::optional<std::string>& data_id, AccessOrder order) {
    typename Queue::Node entry = queue_.pop();
    data_id = std::move(entry.front().data_id);
    if constexpr (std::is_same_v<To, InBackend>) {
      target.ShareData(entry.front().batch);
      return false;
    } else {
      if (target.shares_data()) target.Reset();
      target.Copy(entry.front().batch, order);
      AccessOrder::host().wait(order);  // the batch is freed here
      return true;
    }
  }

  static InputOperator& of(void* instance) {
    return static_cast<InputOperator&>(glue::Adapter::operator_of(instance));
  }

  static void add_feeding(HeadraceOperator& table) {
    table.run = run_turn;
    table.describe_feeding = describe_feeding;
    table.feed = take_fed_batch;
    table.plan_turn = plan_turn;
    table.stop_waiting = [](void* instance) { of(instance).BreakWaiting(); };
  }

  static HeadraceStatus describe_feeding(void* instance, const HeadraceFeeding** feeding) {
    InputOperator& self = of(instance);
    return glue::serve([&] {
      self.feeding_ = {sizeof(HeadraceFeeding), self.in_layout().c_str(),
                       self.in_dtype(),         self.in_ndim(),
                       self.no_copy_,           self.blocking_};
      *feeding = &self.feeding_;
    });
  }

  static HeadraceStatus take_fed_batch(void* instance, const HeadraceBatch* batch,
                                       HeadraceHold* hold, HeadraceText data_id) {
    return glue::serve([&] {
      const std::shared_ptr<void> owner = glue::own(hold, hold);
      typename Queue::Node entry(1);
      glue::Exchange::borrow(*batch, entry.front().batch, owner);
      if (glue::kOnGpu<InBackend>) entry.front().batch.set_device_id(of(instance).device_id_);
      if (data_id.data != nullptr) entry.front().data_id = glue::read(data_id);
      of(instance).queue_.push(std::move(entry));
    });
  }

  static HeadraceStatus plan_turn(void* instance, int64_t turn, int32_t* batch_size) {
    planned_turn_ = turn;
    const HeadraceStatus status = glue::serve([&] {
      try {
        const int size = of(instance).NextBatchSize();
        of(instance).Advance();
        if (size == 0) glue::fail("NextBatchSize gave 0");
        *batch_size = size;
      } catch (const glue::NothingFed&) {
        *batch_size = 0;
      }
    });
    planned_turn_ = 0;
    return status;
  }

  // A failed iteration takes its batch with it, or all later ones would be out of step.
  static HeadraceStatus run_turn(void* instance, HeadraceRun* run) {
    InputOperator& self = of(instance);
    self.queue_.drop_between(self.last_good_turn_, run->turn);
    const HeadraceStatus status = glue::Adapter::run(instance, run);
    if (status == HEADRACE_OK) self.last_good_turn_ = run->turn;
    return status;
  }

  static inline thread_local int64_t planned_turn_ = 0;  // while this thread plans one
  Queue queue_;
  int64_t last_good_turn_ = 0;
  HeadraceFeeding feeding_{};
};

}  // namespace HEADRACE_HEADERS
}  // namespace dali
