#include "graph/checks.h"

#include <algorithm>
#include <string_view>
#include <unordered_set>

#include "core/error.h"
#include "op/blame.h"
#include "op/registry.h"

namespace headrace {
namespace {

using Names = std::unordered_set<std::string_view>;

// Far above real use; they keep a damaged number from exhausting the machine.
constexpr int kMaxBatchSize = 1 << 24, kMaxThreads = 4096, kMaxPrefetchDepth = 1 << 16;

void check_range(std::string_view name, int value, int highest) {
  if (value < 1 || value > highest) {
    fail(ErrorKind::kValue, "`{}` must be from 1 to {}, got {}", name, highest, value);
  }
}

template <class Visit>
void for_each_input(const OpSpec& spec, Visit visit) {
  for (const EdgeRef& input : spec.inputs) visit(input);
  for (const auto& [name, input] : spec.argument_inputs) visit(input);
}

void check_operator(OpSpec& spec, const Names& all_edges, Names& made_edges) {
  const OpSchema& schema = registry::get(spec.schema);
  schema.normalize(spec);
  const int expected = schema.num_outputs(spec);
  require(static_cast<int>(spec.outputs.size()) == expected, "expected {} output(s), got {}",
          expected, spec.outputs.size());

  for_each_input(spec, [&](const EdgeRef& input) {
    require(all_edges.contains(input.name), "no operator of this pipeline makes its input \"{}\"",
            input.name);
    require(made_edges.contains(input.name),
            "its input \"{}\" is made only later: the graph is cyclic or out of order", input.name);
  });
  for (const EdgeRef& output : spec.outputs) {
    require(made_edges.insert(output.name).second, "another output is named \"{}\" too",
            output.name);
  }
}

}  // namespace

void check_params(const PipelineParams& params) {
  check_range("batch_size", params.max_batch_size, kMaxBatchSize);
  check_range("num_threads", params.num_threads, kMaxThreads);
  check_range("prefetch_queue_depth", params.prefetch_depth, kMaxPrefetchDepth);
}

void check_definition(PipelineDef& def) {
  require(!def.outputs.empty(), "a pipeline needs at least one output");

  Names all_edges, made_edges, instances, output_names;
  for (const OpSpec& spec : def.ops) {
    for (const EdgeRef& output : spec.outputs) all_edges.insert(output.name);
  }
  for (OpSpec& spec : def.ops) {
    try {
      require(instances.insert(spec.name).second, "another operator is named \"{}\" too",
              spec.name);
      check_operator(spec, all_edges, made_edges);
    } catch (const Error& error) {
      throw blame(spec, error);
    }
  }
  for (const OutputSpec& output : def.outputs) {
    require(all_edges.contains(output.edge.name),
            "no operator of this pipeline makes its output \"{}\"", output.edge.name);
    require(output.name.empty() == def.outputs.front().name.empty(),
            "either all outputs have names, or none does");
    require(output.name.empty() || output_names.insert(output.name).second,
            "two outputs are named \"{}\"", output.name);
  }
}

std::vector<bool> find_needed(const PipelineDef& def) {
  Names wanted;
  for (const OutputSpec& output : def.outputs) wanted.insert(output.edge.name);

  std::vector<bool> needed(def.ops.size());
  for (size_t i = def.ops.size(); i-- > 0;) {
    const OpSpec& spec = def.ops[i];
    needed[i] = spec.preserve || registry::get(spec.schema).never_pruned ||
                std::any_of(spec.outputs.begin(), spec.outputs.end(),
                            [&](const EdgeRef& output) { return wanted.contains(output.name); });
    if (needed[i]) for_each_input(spec, [&](const EdgeRef& input) { wanted.insert(input.name); });
  }
  return needed;
}

}  // namespace headrace
