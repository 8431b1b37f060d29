#include "plugin/operators.h"

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "op/source.h"
#include "ops/readers/reader_options.h"
#include "plugin/arguments.h"
#include "plugin/boundary.h"
#include "plugin/own_memory.h"
#include "plugin/run.h"

namespace headrace::plugin {
namespace {

// Owns the plugin's object.
template <class Table>
class Instance {
 public:
  Instance(const Table& table, const Node& node)
      : table(table), memory(node.device_id), object(table.context) {
    if (table.create == nullptr) return;
    const OwnMemory::Scope scope(memory);
    call(table.create, table.context, SpecView(node).get(), &object);
  }

  ~Instance() {
    if (table.destroy == nullptr) return;
    // Where CUDA has shut down already, the process is ending and the object may stay.
    serve([this] {
      const OwnMemory::Scope scope(memory);
      table.destroy(object);
    });
  }

  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;

  template <class Function, class... Args>
  void invoke(Function* function, Args... args) {
    const OwnMemory::Scope scope(memory);
    call(function, object, args...);
  }

  const Table table;
  OwnMemory memory;
  void* object;
};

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

struct SourceOptions {
  ReaderOptions sampling;
  bool shuffle_after_epoch = false;

  void init(const Node& /*node*/) {
    sampling.shuffle_list_first = true;
    sampling.shuffle_after_epoch = shuffle_after_epoch;
    sampling.stick_to_shard |= shuffle_after_epoch;
  }
};

struct SourceArguments {
  SchemaBase::Draft draft;
  std::function<void(SourceOptions&, const Node&)> bind;

  static const SourceArguments& get() {
    static const auto* const arguments = new SourceArguments;
    return *arguments;
  }

  SourceArguments() {
    Schema<SourceOptions> schema(draft);
    schema.include(&SourceOptions::sampling);
    schema.arg(&SourceOptions::shuffle_after_epoch, "shuffle_after_epoch", false,
               "Shuffles all records anew for each epoch, before they are split into shards. "
               "Implies `stick_to_shard` and excludes `random_shuffle`.");
    bind = std::move(schema).binder();
  }
};

class PluginSource final : public Source {
 public:
  PluginSource(const HeadraceSource& table, const Node& node) : instance_(table, node) {
    SourceArguments::get().bind(options_, node);
    instance_.invoke(table.describe, &size_, &fingerprint_);
    require(size_ > 0, "the data source has {} records", size_);
  }

  const SamplingOptions& sampling() const override { return options_.sampling; }
  int64_t size() const override { return size_; }
  uint64_t fingerprint() const override { return mix_seed(fingerprint_, size_); }

  void load(int64_t index, Sample& sample) const override {
    HeadraceRecord record{sample};
    const auto num_outputs = static_cast<int>(sample.node().outputs.size());
    try {
      call(instance_.table.load, instance_.object, index, &record);
      for (int i = 0; i < num_outputs; i++) {
        require(sample.output(i).dtype != DType::kNone, "it did not set output {}", i);
      }
    } catch (const Error& error) {
      fail(error.kind(), "{}: {}",
           record.name.empty() ? fmt::format("record {}", index) : record.name, error.what());
    }
    if (record.name.empty()) return;
    const auto name = std::make_shared<const std::string>(std::move(record.name));
    for (int i = 0; i < num_outputs; i++) sample.output(i).source = name;
  }

 private:
  Instance<HeadraceSource> instance_;
  SourceOptions options_;
  int64_t size_ = 0;
  uint64_t fingerprint_ = 0;
};

}  // namespace

std::unique_ptr<Operator> make_operator(const HeadraceOperator& table, const Node& node) {
  return std::make_unique<PluginOperator>(table, node);
}

std::unique_ptr<Operator> make_source(const HeadraceSource& table, const Node& node) {
  return std::make_unique<PluginSource>(table, node);
}

const OpSchema& reader_arguments() { return SourceArguments::get().draft.schema; }

}  // namespace headrace::plugin
