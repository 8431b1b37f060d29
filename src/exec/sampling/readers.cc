#include "exec/sampling/readers.h"

#include <algorithm>

#include "exec/sampling/mixture.h"
#include "op/blame.h"

namespace headrace {
namespace {

// Checkpoints rely on this period.
constexpr int64_t kPeriodOfMixtures = 1'000'000;

constexpr int64_t kBytesAhead = 128 << 20, kMostRecordsAhead = 1 << 16;

}  // namespace

Readers::Readers(const Graph& graph, int64_t position) : graph_(&graph), position_(position) {
  const MixtureSources sources = find_sources(graph);
  weights_ = sources.weights;
  if (!weights_.empty()) turns_.emplace(weights_, kPeriodOfMixtures);
  const int batch_size = graph.params.max_batch_size;
  for (const Task& task : graph.tasks) {
    const Reader* reader = task.as<Reader>();
    if (reader == nullptr) continue;
    try {
      const int source = sources.by_task[&task - graph.tasks.data()];
      const int64_t own_position = turns_ ? turns_->count_before(position, source) : position;
      Sampler sampler(reader->sampling(), reader->size(), batch_size, task.node->seed);
      if (own_position > 0) sampler.seek(own_position);
      readers_.push_back({&task, reader, source, std::move(sampler)});
      readers_.back().start_reading_ahead(batch_size, own_position);
    } catch (const Error& error) {
      throw blame(task.node->spec, error);
    }
  }
}

void Readers::Position::start_reading_ahead(int batch_size, int64_t position) {
  SamplingOptions options = reader->sampling();
  if (!options.blocks || !options.blocks->layout().is_preferred) return;
  const io::BlockLayout& layout = options.blocks->layout();
  const int64_t wanted = std::max(kBytesAhead / layout.record_bytes, layout.block_size());
  to_announce = std::min({wanted, kMostRecordsAhead, layout.size() / options.num_shards / 2});
  if (std::exchange(options.random_shuffle, false)) {
    to_announce += std::min<int64_t>(options.initial_fill, layout.size() / options.num_shards);
  }
  to_announce += batch_size;
  ahead.emplace(options.blocks);
  prefetch_sampler.emplace(options, layout.size(), batch_size, 0).seek(position);
}

int64_t Readers::Position::next(Claims& claims) {
  if (!ahead || !prefetch_sampler) return sampler.next();
  for (to_announce++; to_announce > 0; to_announce--)
    ahead->announce(prefetch_sampler->next(), claims);
  const int64_t record = sampler.next();
  ahead->hand_over(record, claims);
  return record;
}

std::map<std::string, ReaderMeta> Readers::describe() const {
  std::map<std::string, ReaderMeta> result;
  for (const Position& each : readers_) {
    const SamplingOptions& options = each.reader->sampling();
    result[each.task->node->spec.name] = {
        .epoch_size = each.reader->size(),
        .epoch_size_padded = each.sampler.padded_size(),
        .num_shards = options.num_shards,
        .shard_id = options.shard_id,
        .pad_last_batch = options.pad_last_batch,
        .stick_to_shard = options.stick_to_shard || options.shuffle_after_epoch,
    };
  }
  return result;
}

std::map<std::string, ReaderMeta> Readers::describe_with_plugins() const {
  std::map<std::string, ReaderMeta> result = describe();
  for (const Task& task : graph_->tasks) {
    const auto* op = task.as<BatchOperator>();
    const std::optional<ReaderMeta> meta = op == nullptr ? std::nullopt : op->reader_meta();
    if (meta) result[task.node->spec.name] = *meta;
  }
  return result;
}

DataSet Readers::data_set() const {
  require(!readers_.empty(), "the pipeline has no reader");
  DataSet data{.is_mixture = !weights_.empty()};
  data.sources.resize(std::max<size_t>(weights_.size(), 1));
  for (const Position& each : readers_) {
    const SamplingOptions& options = each.reader->sampling();
    DataSet::Source& source = data.sources[each.source];
    if (source.size == 0) data.size += source.size = each.reader->size();
    if (data.is_mixture) source.weight = weights_[each.source];
    if (!source.blocks || (each.ahead && !source.blocks->layout().is_preferred)) {
      source.blocks = options.blocks;
    }
    try {
      require(each.reader->size() == source.size,
              "it has {} samples and another reader has {}, so they cannot be paired; to take "
              "turns between data sets, use `mixture`",
              each.reader->size(), source.size);
      require(
          options.num_shards == 1 && !options.pad_last_batch,
          "leave out `num_shards`, `shard_id` and `pad_last_batch`: the Loader shards by itself");
    } catch (const Error& error) {
      throw blame(each.task->node->spec, error);
    }
    data.fingerprint = mix_seed(data.fingerprint, each.reader->fingerprint());
    data.is_shuffled |= options.random_shuffle || options.shuffle_after_epoch;
  }
  return data;
}

std::vector<int32_t> Readers::labels() const {
  for (const Position& each : readers_) {
    if (!each.reader->label(0)) continue;
    std::vector<int32_t> labels(each.reader->size());
    for (int64_t i = 0; i < std::ssize(labels); i++) labels[i] = each.reader->label(i).value_or(0);
    return labels;
  }
  return {};
}

void Readers::check(const Request& request) const {
  const int64_t count = std::ssize(request.records);
  if (count < 1 || count > graph_->params.max_batch_size || count != std::ssize(request.keys)) {
    fail(ErrorKind::kValue, "a batch must have from 1 to {} records with a key each, got {} and {}",
         graph_->params.max_batch_size, count, request.keys.size());
  }
  require(!turns_ || std::ssize(request.sources) == count,
          "a mixture's records need their sources");
  for (const Position& each : readers_) {
    const auto& blocks = each.reader->sampling().blocks;
    const bool is_endless = blocks && blocks->layout().is_estimated;
    for (int64_t i = 0; i < count; i++) {
      const int64_t record = request.records[i];
      if (turns_ && request.sources[i] != each.source) continue;
      if (record >= 0 && (record < each.reader->size() || is_endless)) continue;
      fail(ErrorKind::kOutOfRange, "there is no record {} among {}", record, each.reader->size());
    }
  }
}

Readers::Chosen Readers::choose(int size, const Request& request) {
  Chosen chosen;
  if (readers_.empty()) return chosen;
  const bool is_requested = !request.records.empty();
  for (int i = 0; turns_ && i < size; i++) {
    chosen.sources.push_back(is_requested ? request.sources[i] : (*turns_)(position_++).source);
  }

  for (Position& each : readers_) {
    if (each.ahead && request.starts_anew) each.ahead->forget();
  }
  // In the order of their use, so that what is needed first is fetched first.
  for (const auto [source, record] : request.upcoming) {
    for (Position& each : readers_) {
      if (each.ahead && each.source == source) each.ahead->announce(record, chosen.claims);
    }
  }

  chosen.records.resize(graph_->tasks.size());
  for (Position& each : readers_) {
    std::vector<int64_t>& records = chosen.records[each.task - graph_->tasks.data()];
    records.assign(size, kNoRecord);
    for (int i = 0; i < size; i++) {
      if (turns_ && chosen.sources[i] != each.source) continue;
      records[i] = is_requested ? request.records[i] : each.next(chosen.claims);
      if (is_requested && each.ahead) each.ahead->hand_over(records[i], chosen.claims);
    }
  }
  return chosen;
}

}  // namespace headrace
