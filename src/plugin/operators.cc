#include "plugin/operators.h"

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "op/fed_operator.h"
#include "plugin/boundary.h"
#include "plugin/instance.h"
#include "plugin/own_memory.h"
#include "plugin/run.h"

namespace headrace::plugin {
namespace {

template <class Base>
class PluginOperator : public Base {
 public:
  PluginOperator(const HeadraceOperator& table, const Node& node) : instance_(table, node) {
    const HeadraceEpoch* described = nullptr;
    if (table.describe_epoch != nullptr) instance_.invoke(table.describe_epoch, &described);
    if (described == nullptr) return;
    const HeadraceEpoch epoch = read_struct(described, "the epoch");
    meta_ = {epoch.size,     epoch.padded_size,         epoch.num_shards,
             epoch.shard_id, epoch.pad_last_batch != 0, epoch.stick_to_shard != 0};
  }

  bool is_pure() const override { return false; }
  std::optional<ReaderMeta> reader_meta() const override { return meta_; }

  void run(Batch& batch) override {
    const OwnMemory::Scope scope(instance_.memory);
    Run run(batch, instance_.memory, inputs_);
    prepare(run, batch);
    stream_ = static_cast<gpu::Stream>(run.stream);
    call(instance_.table.run, instance_.object, static_cast<HeadraceRun*>(&run));
    run.finish();
  }

  std::string save_state() override {
    if (instance_.table.save_state == nullptr) return BatchOperator::save_state();
    // Kernels may still be changing the state.
    if (stream_ != nullptr) gpu::synchronize(std::exchange(stream_, nullptr));
    HeadraceText state{};
    instance_.invoke(instance_.table.save_state, &state);
    return std::string(read_text(state));
  }

  void restore_state(std::string_view state) override {
    instance_.invoke(instance_.table.restore_state, lend_text(state));
  }

 protected:
  virtual void prepare(Run& /*run*/, Batch& /*batch*/) {}

  Instance<HeadraceOperator> instance_;

 private:
  std::optional<ReaderMeta> meta_;
  std::vector<Run::Input> inputs_;
  gpu::Stream stream_ = nullptr;  // of the last run
};

class PluginInput final : public PluginOperator<FedOperator> {
 public:
  PluginInput(const HeadraceOperator& table, const Node& node)
      : PluginOperator(table, node), max_batch_size_(node.max_batch_size) {
    const HeadraceFeeding* described = nullptr;
    instance_.invoke(table.describe_feeding, &described);
    const HeadraceFeeding feeding = read_struct(described, "the description of its input");
    if (feeding.dtype >= 0) options_.dtype = static_cast<DType>(feeding.dtype);
    if (feeding.rank >= 0) options_.rank = feeding.rank;
    if (!read_text(feeding.layout).empty()) options_.layout = Layout(feeding.layout);
    options_.no_copy = feeding.no_copy != 0;
    options_.blocking = feeding.blocking != 0;
  }

  const InputOptions& options() const override { return options_; }
  bool sleeps() const override { return options_.blocking; }
  void cancel() override { instance_.table.stop_waiting(instance_.object); }

  void feed(TensorList batch, const std::optional<std::string>& data_id) override {
    auto hold = std::make_unique<HeadraceHold>();
    std::vector<int64_t> extents;
    std::vector<void*> data;
    std::vector<HeadraceText> sources;
    for (const Tensor& sample : batch.samples) {
      extents.insert(extents.end(), sample.shape.begin(), sample.shape.end());
      data.push_back(sample.data);
      sources.push_back(sample.source_info ? lend_text(*sample.source_info) : HeadraceText{});
      if (hold->memory.empty() || hold->memory.back() != sample.owner) {
        hold->memory.push_back(sample.owner);
      }
    }
    const HeadraceBatch lent{.struct_size = sizeof(HeadraceBatch),
                             .dtype = static_cast<int32_t>(batch.dtype),
                             .rank = batch.rank,
                             .num_samples = batch.size(),
                             .memory = memory_of(batch.place),
                             .layout = batch.layout.c_str(),
                             .extents = extents.data(),
                             .data = data.data(),
                             .sources = sources.data()};
    call(instance_.table.feed, instance_.object, &lent, hold.release(),
         data_id ? lend_text(*data_id) : HeadraceText{});
  }

  bool has_batch() noexcept override {
    if (next_size_ != 0 || failure_) return true;
    try {
      call(instance_.table.plan_turn, instance_.object, last_turn_ + 1, &next_size_);
    } catch (...) {
      failure_ = std::current_exception();
    }
    return next_size_ != 0 || failure_;
  }

  int take_batch() override {
    const int size = std::exchange(next_size_, 0);
    last_turn_++;
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    require(size >= 1 && size <= max_batch_size_,
            "it announced a batch of {} samples, but one must have from 1 to {}", size,
            max_batch_size_);
    return size;
  }

 private:
  // Every iteration takes one turn, and both are counted from the pipeline's start.
  void prepare(Run& run, Batch& batch) override { run.turn = batch.workspace().number() + 1; }

  const int max_batch_size_;
  InputOptions options_;
  int32_t next_size_ = 0;
  std::exception_ptr failure_;  // of planning the next turn
  int64_t last_turn_ = 0;
};

}  // namespace

std::unique_ptr<Operator> make_operator(const HeadraceOperator& table, const Node& node) {
  if (table.feed != nullptr) return std::make_unique<PluginInput>(table, node);
  return std::make_unique<PluginOperator<BatchOperator>>(table, node);
}

}  // namespace headrace::plugin
