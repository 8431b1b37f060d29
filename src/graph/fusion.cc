#include "graph/fusion.h"

#include <map>
#include <utility>

#include "graph/chain.h"

namespace headrace {

void fuse(Graph& graph, Fusion fusion) {
  struct Growing {
    Chain chain;
    size_t position;  // of its last member, where all that it reads has been made
  };
  std::map<int, Growing> by_output;

  for (size_t position = 0; position < graph.tasks.size(); position++) {
    Task& task = graph.tasks[position];
    if (task.as<FusableOperator>() == nullptr) continue;
    std::unique_ptr<FusableOperator> op(static_cast<FusableOperator*>(task.op.release()));
    const Node& node = *task.node;

    Chain chain;
    const int input = node.inputs.at(0);
    const auto before = by_output.find(input);
    if (before != by_output.end()) {
      task.why_not_fused = fusion == Fusion::kOff ? "fusion is turned off"
                           : graph.edges[input].num_consumers > 1
                               ? "what lies between them is used more than once"
                               : before->second.chain.objection(node, op->traits());
    }
    if (before != by_output.end() && task.why_not_fused.empty()) {
      chain = std::move(before->second.chain);
      const Task& merged = graph.tasks[before->second.position];
      task.node = merged.node;
      task.members.insert(task.members.begin(), merged.members.begin(), merged.members.end());
      task.why_not_fused = merged.why_not_fused;
      task.reads.erase(task.reads.begin());
      task.reads.insert(task.reads.begin(), merged.reads.begin(), merged.reads.end());
      by_output.erase(before);
    }
    chain.append(node, std::move(op));
    by_output.emplace(node.outputs[0], Growing{std::move(chain), position});
  }

  for (auto& [edge, grown] : by_output) {
    graph.tasks[grown.position].op = std::make_unique<Chain>(std::move(grown.chain));
  }
  std::erase_if(graph.tasks, [](const Task& task) { return task.op == nullptr; });
}

}  // namespace headrace
