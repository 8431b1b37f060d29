#include "exec/checkpoint/graph_identity.h"

#include <bit>
#include <map>
#include <type_traits>

#include "core/hash.h"
#include "op/blame.h"
#include "op/reader.h"
#include "op/registry.h"

namespace headrace {
namespace {

using Hashes = std::map<std::string, uint64_t>;

template <class T>
uint64_t hash_value(uint64_t hash, const T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    return hash_text(hash, value);
  } else if constexpr (std::is_same_v<T, float>) {
    return mix_seed(hash, std::bit_cast<uint32_t>(value));
  } else if constexpr (std::is_integral_v<T>) {
    return mix_seed(hash, static_cast<uint64_t>(value));
  } else {
    for (const typename T::value_type& item : value) hash = hash_value(hash, item);
    return hash;
  }
}

uint64_t hash_argument(const ArgValue& value) {
  return std::visit([](const auto& held) { return hash_value(1, held); }, value);
}

uint64_t hash_sampling(const SamplingOptions& o) {
  const uint64_t hash =
      hash_value(1, std::vector<int>{o.shard_id, o.num_shards, o.stick_to_shard, o.pad_last_batch,
                                     o.random_shuffle, o.shuffle_after_epoch,
                                     o.random_shuffle ? o.initial_fill : 0});
  return o.shuffle_after_epoch && o.epoch_seed ? hash_value(hash, *o.epoch_seed) : hash;
}

// What the given arguments mean to today's schema, which may have renamed or added some.
Hashes effective_arguments(const OpSchema& schema, const Hashes& given) {
  Hashes result;
  for (const auto& [name, hash] : given) {
    const ArgInfo* info = schema.find_argument(name);
    if (info != nullptr && !info->renamed_to.empty()) info = schema.find_argument(info->renamed_to);
    if (info == nullptr) {
      result[name] = hash;
    } else if (!info->hint &&
               (!info->default_value || hash != hash_argument(*info->default_value))) {
      result[info->name] = hash;
    }
  }
  return result;
}

void check_arguments(const OpSchema& schema, const Hashes& saved, const Hashes& built) {
  const Hashes before = effective_arguments(schema, saved),
               now = effective_arguments(schema, built);
  for (const auto& [one, other] : {std::pair{&before, &now}, {&now, &before}}) {
    for (const auto& [name, hash] : *one) {
      const auto found = other->find(name);
      require(found != other->end() && found->second == hash,
              "it is of another graph, where argument `{}` has another value", name);
    }
  }
}

void check_operator(const OpSchema& schema, const Checkpoint::Operator& saved,
                    const Checkpoint::Operator& built) {
  const OpSchema* known = registry::find(saved.schema);  // it may have been renamed since
  require((known != nullptr ? current_name(*known) : saved.schema) == built.schema,
          "it is of another graph, which has {} in this place", saved.schema);
  require(saved.wiring == built.wiring, "it is of another graph, where this has other inputs");
  check_arguments(schema, saved.arguments, built.arguments);
  require(saved.records == built.records, "it is of another data set, of {} samples and not {}",
          saved.records, built.records);
  require(saved.data_set == built.data_set,
          "it is of another data set, of the same size but with other entries");
  require(saved.annotations == built.annotations,
          "it was made with other annotations, or with these converted in another way");
  require(saved.sampling == built.sampling, "it was made with other sharding or shuffling");
}

Checkpoint::Operator as_in_version_1(Checkpoint::Operator op, const Node& node) {
  if (op.records == 0) return op;
  op.annotations = 0;
  std::erase_if(op.arguments,
                [&](const auto& entry) { return !node.argument_edges.contains(entry.first); });
  return op;
}

}  // namespace

GraphIdentity::GraphIdentity(const Graph& graph) {
  blank_.batch_size = graph.params.max_batch_size;
  std::map<const Node*, const Reader*> readers;
  for (const Task& task : graph.tasks) readers[task.node] = task.as<Reader>();

  std::vector<uint64_t> edges(graph.edges.size());  // which output of which listed node each is
  for (const Node& node : graph.nodes) {
    if (node.is_inserted) {
      edges[node.outputs[0]] = edges[node.inputs[0]];
      continue;
    }
    const OpSchema& schema = *node.schema;
    if (schema.is_input && graph.edges[node.outputs[0]].num_consumers == 0) continue;
    for (size_t i = 0; i < node.outputs.size(); i++) {
      edges[node.outputs[i]] = mix_seed(nodes_.size(), i);
    }

    nodes_.push_back(&node);
    Checkpoint::Operator& op = blank_.operators.emplace_back();
    op.schema = current_name(schema);
    op.seed = node.seed;
    for (const int edge : node.inputs) op.wiring = mix_seed(op.wiring, edges[edge]);
    for (const auto& [name, edge] : node.argument_edges) op.arguments[name] = edges[edge];

    if (const Reader* reader = readers[&node]) {
      op.records = reader->size();
      op.data_set = reader->fingerprint();
      op.annotations = reader->annotations_hash();
      op.sampling = hash_sampling(reader->sampling());
    }
    if (schema.is_input) continue;  // its arguments say how it is fed, which may change
    for (const auto& [name, value] : node.spec.arguments) {
      const ArgInfo* info = schema.find_argument(name);
      if (name == "seed" || (info != nullptr && info->picks_data && readers[&node] != nullptr))
        continue;
      op.arguments[name] = hash_argument(value);
    }
  }
}

void GraphIdentity::check(const Checkpoint& checkpoint) const {
  require(checkpoint.operators.size() == nodes_.size(),
          "cannot restore the checkpoint: it is of another graph, of {} operators and not {}",
          checkpoint.operators.size(), nodes_.size());
  require(checkpoint.batch_size == blank_.batch_size,
          "cannot restore the checkpoint: it was made with batch size {}, not {}",
          checkpoint.batch_size, blank_.batch_size);
  for (size_t i = 0; i < nodes_.size(); i++) {
    try {
      const Checkpoint::Operator& built = blank_.operators[i];
      check_operator(*nodes_[i]->schema, checkpoint.operators[i],
                     checkpoint.version == 1 ? as_in_version_1(built, *nodes_[i]) : built);
    } catch (const Error& error) {
      throw blame(nodes_[i]->spec, error, "cannot restore the checkpoint");
    }
  }
}

}  // namespace headrace
