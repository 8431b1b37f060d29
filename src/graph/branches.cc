#include "graph/branches.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "op/branching.h"
#include "op/fed_operator.h"
#include "op/schema.h"

namespace headrace {
namespace {

bool is_split(const Task& task) { return task.node->schema->name == kSplitSchema; }

bool may_leave_out_samples(const Task& task) { return task.as<FedOperator>() != nullptr; }

// Such a task gives every sample the same value, so it need only run in the branch that reads it.
bool is_constant(const Task& task) {
  const OpSchema& schema = *task.node->schema;
  return task.as<SampleOperator>() != nullptr && task.reads.empty() && task.writes.size() == 1 &&
         !schema.is_random && !schema.reads_files && !task.node->spec.preserve;
}

// The branches form a tree, whose root has all samples. A child comes after its parent.
class BranchTree {
 public:
  explicit BranchTree(const Graph& graph)
      : edge_branches_(graph.edges.size()), sources_(graph.edges.size()) {
    std::iota(sources_.begin(), sources_.end(), 0);
  }

  // False if the graph does not nest.
  bool grow(const Graph& graph) {
    return std::ranges::all_of(graph.tasks, [&](const Task& task) { return add(task); }) &&
           std::ranges::all_of(
               graph.outputs, [&](const GraphOutput& output) { return of_edge(output.edge) == 0; });
  }

  int size() const { return static_cast<int>(parents_.size()); }
  int of_task(size_t task) const { return task_branches_[task]; }
  int of_edge(int edge) const { return edge_branches_[edge]; }
  int source(int edge) const { return sources_[edge]; }

  int common_ancestor(int a, int b) const {
    while (a != b) a > b ? a = parents_[a] : b = parents_[b];
    return a;
  }

 private:
  bool add(const Task& task) {
    const Node& node = *task.node;
    const std::optional<int> branch =
        node.schema->takes_absent ? branch_of_merge(node) : innermost(task.reads);
    if (!branch) return false;
    task_branches_.push_back(*branch);
    for (const int edge : task.writes) edge_branches_[edge] = *branch;
    return !is_split(task) || add_split(node, *branch);
  }

  bool add_split(const Node& node, int parent) {
    const std::optional<int> predicate = predicate_of(node);
    if (!predicate) return false;
    const auto [fork, is_new] = forks_.try_emplace({parent, source(*predicate)}, size());
    if (is_new) parents_.insert(parents_.end(), 2, parent);
    for (int side = 0; side < 2; side++) {
      edge_branches_[node.outputs[side]] = fork->second + side;
      sources_[node.outputs[side]] = source(node.inputs[0]);
    }
    return true;
  }

  std::optional<int> branch_of_merge(const Node& node) const {
    const std::optional<int> predicate = predicate_of(node);
    if (node.schema->name != kMergeSchema || !predicate) return std::nullopt;
    const int parent = of_edge(*predicate);
    const auto fork = forks_.find({parent, source(*predicate)});
    const bool closes_fork = fork != forks_.end() && of_edge(node.inputs[0]) == fork->second &&
                             of_edge(node.inputs[1]) == fork->second + 1;
    return closes_fork ? std::optional(parent) : std::nullopt;
  }

  // The deepest of the edges' branches, unless two of them lie side by side.
  std::optional<int> innermost(const std::vector<int>& edges) const {
    int branch = 0;
    for (const int edge : edges) {
      const int other = of_edge(edge);
      if (common_ancestor(branch, other) != std::min(branch, other)) return std::nullopt;
      branch = std::max(branch, other);
    }
    return branch;
  }

  static std::optional<int> predicate_of(const Node& node) {
    const auto found = node.argument_edges.find("predicate");
    return found == node.argument_edges.end() ? std::nullopt : std::optional(found->second);
  }

  std::vector<int> parents_{0}, task_branches_, edge_branches_, sources_;
  std::map<std::pair<int, int>, int> forks_;  // from a branch and a predicate to the true side
};

// For each edge, the smallest branch that has all samples of which it is read.
std::vector<std::optional<int>> find_demand(const Graph& graph, const BranchTree& tree) {
  std::vector<std::optional<int>> demand(graph.edges.size());
  const auto note = [&](int edge) {
    std::optional<int>& branch = demand[tree.source(edge)];
    branch = tree.common_ancestor(branch.value_or(tree.of_edge(edge)), tree.of_edge(edge));
  };
  for (const Task& task : graph.tasks) {
    std::for_each(task.reads.begin() + (is_split(task) ? 1 : 0), task.reads.end(), note);
  }
  for (const GraphOutput& output : graph.outputs) note(output.edge);
  return demand;
}

Task make_condition(Graph& graph, const Task& split, int first_branch) {
  Node& node = graph.conditions.emplace_back(
      Node{.spec = split.node->spec, .schema = split.node->schema, .inputs = {split.reads[1]}});
  node.spec.backend = Backend::kCpu;
  return {.node = &node,
          .op = std::make_unique<Condition>(first_branch),
          .reads = node.inputs,
          .members = {&node},
          .branch = split.branch};
}

}  // namespace

void resolve_branches(Graph& graph) {
  BranchTree tree(graph);
  if (std::ranges::none_of(graph.tasks, is_split) ||
      std::ranges::any_of(graph.tasks, may_leave_out_samples) || !tree.grow(graph)) {
    return;
  }
  const std::vector<std::optional<int>> demand = find_demand(graph, tree);
  graph.num_branches = tree.size();
  for (int edge = 0; edge < std::ssize(graph.edges); edge++) {
    graph.edges[edge].branch = tree.of_edge(edge);
    if (tree.source(edge) != edge) graph.edges[edge].same_as = tree.source(edge);
  }

  // Constants move into the branch that needs them, right behind its condition.
  std::vector<std::vector<Task>> constants(tree.size());
  std::vector<Task> others;
  for (size_t i = 0; i < graph.tasks.size(); i++) {
    Task& task = graph.tasks[i];
    if (task.node->schema->name == kMergeSchema) {
      task.op = std::make_unique<Join>(tree.of_edge(task.reads[0]));
      task.reads.pop_back();
    }
    for (int& edge : task.reads) edge = tree.source(edge);
    task.branch = tree.of_task(i);
    const int needed_in = is_constant(task) ? demand[task.writes[0]].value_or(0) : 0;
    if (needed_in > 0) task.branch = graph.edges[task.writes[0]].branch = needed_in;
    (needed_in > 0 ? constants[needed_in] : others).push_back(std::move(task));
  }

  graph.tasks.clear();
  int next_branch = 1;
  for (Task& task : others) {
    if (!is_split(task)) {
      graph.tasks.push_back(std::move(task));
    } else if (tree.of_edge(task.writes[0]) == next_branch) {
      graph.tasks.push_back(make_condition(graph, task, next_branch));
      for (int side = 0; side < 2; side++) {
        std::ranges::move(constants[next_branch++], std::back_inserter(graph.tasks));
      }
    }
  }
}

}  // namespace headrace
