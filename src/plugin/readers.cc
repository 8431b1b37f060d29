#include "plugin/readers.h"

#include <functional>
#include <utility>

#include "op/reader.h"
#include "ops/readers/reader_options.h"
#include "plugin/instance.h"

namespace headrace::plugin {
namespace {

struct PluginReaderOptions {
  ReaderOptions sampling;
  bool shuffle_after_epoch = false;

  void init(const Node& /*node*/) {
    sampling.shuffle_list_first = true;
    sampling.set_shuffle_after_epoch(shuffle_after_epoch);
  }
};

struct PluginReaderArguments {
  SchemaBase::Draft draft;
  std::function<void(PluginReaderOptions&, const Node&)> bind;

  static const PluginReaderArguments& get() {
    static const auto* const arguments = new PluginReaderArguments;
    return *arguments;
  }

  PluginReaderArguments() {
    Schema<PluginReaderOptions> schema(draft);
    schema.include(&PluginReaderOptions::sampling);
    schema.arg(&PluginReaderOptions::shuffle_after_epoch, "shuffle_after_epoch", false,
               "Shuffles all records anew for each epoch, before they are split into shards. "
               "Implies `stick_to_shard` and excludes `random_shuffle`.");
    schema.init(&PluginReaderOptions::init);
    bind = std::move(schema).binder();
  }
};

class PluginReader final : public Reader {
 public:
  PluginReader(const HeadraceSource& table, const Node& node) : instance_(table, node) {
    PluginReaderArguments::get().bind(options_, node);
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
    for (int i = 0; i < num_outputs; i++) sample.output(i).source_info = name;
  }

 private:
  Instance<HeadraceSource> instance_;
  PluginReaderOptions options_;
  int64_t size_ = 0;
  uint64_t fingerprint_ = 0;
};

}  // namespace

std::unique_ptr<Operator> make_reader(const HeadraceSource& table, const Node& node) {
  return std::make_unique<PluginReader>(table, node);
}

const OpSchema& reader_arguments() { return PluginReaderArguments::get().draft.schema; }

}  // namespace headrace::plugin
