#include "plugin/operators.h"

#include <optional>
#include <utility>
#include <vector>

#include "plugin/boundary.h"
#include "plugin/instance.h"
#include "plugin/own_memory.h"
#include "plugin/run.h"

namespace headrace::plugin {
namespace {

class PluginOperator final : public BatchOperator {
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

 private:
  Instance<HeadraceOperator> instance_;
  std::optional<ReaderMeta> meta_;
  std::vector<Run::Input> inputs_;
  gpu::Stream stream_ = nullptr;  // of the last run
};

}  // namespace

std::unique_ptr<Operator> make_operator(const HeadraceOperator& table, const Node& node) {
  return std::make_unique<PluginOperator>(table, node);
}

}  // namespace headrace::plugin
