#include "exec/checkpoint/checkpointer.h"

#include <optional>

#include "op/blame.h"

namespace headrace {
namespace {

template <class Visit>
void for_each_stateful(const Graph& graph, Visit visit) {
  std::optional<gpu::DeviceScope> scope;
  if (graph.params.device_id) scope.emplace(*graph.params.device_id);
  for (const Task& task : graph.tasks) {
    auto* op = task.as<BatchOperator>();
    try {
      if (op != nullptr && !op->is_pure()) visit(*task.node, *op);
    } catch (...) {
      throw blame(task.node->spec, Error::from(std::current_exception()));
    }
  }
}

}  // namespace

Checkpointer::Checkpointer(Graph& graph)
    : graph_(graph), identity_(graph), current_(identity_.blank()) {
  for (const Node* node : identity_.nodes()) positions_.emplace(node, positions_.size());
  for_each_stateful(graph, [&](const Node& node, BatchOperator& op) {
    current_.operators[positions_.at(&node)].state = op.save_state();
  });
}

void Checkpointer::note_popped(const Progress& progress) {
  current_.samples += progress.samples;
  for (const auto& [node, state] : progress.states) {
    current_.operators[positions_.at(node)].state = state;
  }
}

void Checkpointer::restore(const Checkpoint& checkpoint) {
  identity_.check(checkpoint);
  for_each_stateful(graph_, [&](const Node& node, BatchOperator& op) {
    const size_t position = positions_.at(&node);
    const std::optional<std::string>& state = checkpoint.operators[position].state;
    if (state) op.restore_state(*state);
    current_.operators[position].state = op.save_state();
  });
  for (Node& node : graph_.nodes) {
    const auto found = positions_.find(&node);
    if (found == positions_.end()) continue;
    node.seed = current_.operators[found->second].seed = checkpoint.operators[found->second].seed;
  }
  current_.samples = checkpoint.samples;
  current_.offset = checkpoint.offset;
}

}  // namespace headrace
