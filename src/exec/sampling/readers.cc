#include "exec/sampling/readers.h"

#include "op/blame.h"

namespace headrace {

Readers::Readers(const Graph& graph, int64_t position) : graph_(&graph) {
  for (const Task& task : graph.tasks) {
    const Reader* reader = task.as<Reader>();
    if (reader == nullptr) continue;
    try {
      Sampler sampler(reader->sampling(), reader->size(), graph.params.max_batch_size,
                      task.node->seed);
      if (position > 0) sampler.seek(position);
      readers_.push_back({&task, reader, std::move(sampler)});
    } catch (const Error& error) {
      throw blame(task.node->spec, error);
    }
  }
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
  DataSet data{readers_[0].reader->size()};
  for (const Position& each : readers_) {
    const SamplingOptions& options = each.reader->sampling();
    try {
      require(each.reader->size() == data.size,
              "it has {} samples and another reader has {}, so they cannot be paired",
              each.reader->size(), data.size);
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
  for (const Position& each : readers_) {
    for (const int64_t record : request.records) {
      if (record >= 0 && record < each.reader->size()) continue;
      fail(ErrorKind::kOutOfRange, "there is no record {} among {}", record, each.reader->size());
    }
  }
}

std::vector<std::vector<int64_t>> Readers::next_records(int size,
                                                        const std::vector<int64_t>& chosen) {
  std::vector<std::vector<int64_t>> by_task(readers_.empty() ? 0 : graph_->tasks.size());
  for (Position& each : readers_) {
    std::vector<int64_t>& records = by_task[each.task - graph_->tasks.data()] = chosen;
    records.reserve(size);
    while (std::ssize(records) < size) records.push_back(each.sampler.next());
  }
  return by_task;
}

}  // namespace headrace
