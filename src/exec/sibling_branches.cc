#include "exec/sibling_branches.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "exec/fused_branches.h"
#include "graph/branches.h"
#include "graph/transfers.h"
#include "op/shared_launches.h"

namespace headrace {
namespace {

bool is_upload(const Task& task) { return task.node->schema == &upload_schema(); }

// Fusing moves a branch's tasks, so all that they need beside the image must be there before the
// GPU starts.
class BranchFinder {
 public:
  struct Found {
    int image;
    std::optional<ByteFormula> formula;
    std::set<size_t> tasks;
  };

  explicit BranchFinder(const Graph& graph)
      : graph_(graph),
        producers_(graph.edges.size()),
        readers_(graph.edges.size()),
        follows_gpu_(graph.tasks.size()),
        branch_follows_gpu_(graph.num_branches) {
    for (size_t i = 0; i < graph.tasks.size(); i++) {
      const Task& task = graph.tasks[i];
      follows_gpu_[i] = task.node->backend() != Backend::kCpu || branch_follows_gpu_[task.branch];
      for (const int edge : task.reads) {
        readers_[edge].push_back(i);
        if (follows_gpu_[producers_[edge]]) follows_gpu_[i] = true;
      }
      const auto* join = task.as<Join>();
      if (join != nullptr && branch_follows_gpu_[join->if_true]) follows_gpu_[i] = true;
      for (const int edge : task.writes) producers_[edge] = i;
      if (const auto* condition = task.as<Condition>()) {
        branch_follows_gpu_[condition->if_true] = follows_gpu_[i];
        branch_follows_gpu_[condition->if_false] = follows_gpu_[i];
      }
    }
  }

  // Whether it can run only after some of the GPU's work.
  bool follows_gpu(size_t task) const { return follows_gpu_[task]; }

  // The task by itself, if it is in a branch and can share its launch.
  std::optional<Found> find_sharing(size_t number) const {
    const Task& task = graph_.tasks[number];
    if (task.as<SharingOperator>() == nullptr || !is_chosen_early(task.branch)) return std::nullopt;
    const auto is_late = [&](int edge) { return follows_gpu(producers_[edge]); };
    if (std::any_of(task.reads.begin() + 1, task.reads.end(), is_late)) return std::nullopt;
    return Found{task.reads[0], std::nullopt, {number}};
  }

  // The tasks that make `result`, if they are a formula of one image and serve nothing else.
  std::optional<Found> find_formula(int result) const {
    const int branch = graph_.edges[result].branch;
    if (!is_chosen_early(branch)) return std::nullopt;
    std::set<size_t> tasks;
    std::set<int> images;
    for (std::vector<int> open{result}; !open.empty();) {
      const int edge = open.back();
      open.pop_back();
      const Task& task = graph_.tasks[producers_[edge]];
      const bool is_given = is_upload(task) && !follows_gpu_[producers_[task.reads[0]]];
      const bool is_step = task.members.size() == 1 && ByteFormula::may_have(*task.node);
      if (task.branch != branch || !(is_given || is_step)) {
        images.insert(edge);
      } else if (tasks.insert(producers_[edge]).second && is_step) {
        open.insert(open.end(), task.reads.begin(), task.reads.end());
      }
    }
    if (images.empty()) {
      // An image from the host is uploaded inside each branch, and as a rule before all else.
      images.insert(graph_.tasks[tasks.extract(tasks.begin()).value()].writes[0]);
    }
    if (images.size() != 1) return std::nullopt;

    ByteFormula formula(*images.begin());
    for (const size_t i : tasks) {
      const Task& task = graph_.tasks[i];
      const int edge = task.writes[0];
      const auto is_inside = [&](size_t reader) { return tasks.contains(reader); };
      const bool fits = (edge == result || std::ranges::all_of(readers_[edge], is_inside)) &&
                        (is_upload(task) ? formula.append_upload(task.reads[0], edge)
                                         : formula.append(*task.node, task.reads));
      if (!fits) return std::nullopt;
    }
    if (!formula.is_complete()) return std::nullopt;
    return Found{*images.begin(), std::move(formula), std::move(tasks)};
  }

 private:
  bool is_chosen_early(int branch) const { return branch != 0 && !branch_follows_gpu_[branch]; }

  const Graph& graph_;
  std::vector<size_t> producers_;
  std::vector<std::vector<size_t>> readers_;
  std::vector<bool> follows_gpu_, branch_follows_gpu_;
};

using Siblings = std::vector<BranchFinder::Found>;

// Branches that share no kernel stay apart, so that each keeps its own row in a profile.
bool saves_launches(const Graph& graph, const Siblings& siblings) {
  std::set<KernelId> kernels;
  return std::ranges::any_of(siblings, [&](const BranchFinder::Found& found) {
    const Task& task = graph.tasks[*found.tasks.begin()];
    return found.formula || !kernels.insert(task.as<SharingOperator>()->kernel()).second;
  });
}

// By the image that they read.
std::map<int, Siblings> find_siblings(const Graph& graph, const BranchFinder& finder) {
  std::map<int, Siblings> by_image;
  const auto add = [&](std::optional<BranchFinder::Found> found) {
    if (found) by_image[found->image].push_back(std::move(*found));
  };
  std::set<int> results;
  for (size_t i = 0; i < graph.tasks.size(); i++) {
    const Task& task = graph.tasks[i];
    if (task.as<Join>() != nullptr) results.insert(task.reads.begin(), task.reads.end());
    add(finder.find_sharing(i));
  }
  for (const int result : results) add(finder.find_formula(result));
  std::erase_if(by_image, [&](const auto& entry) { return !saves_launches(graph, entry.second); });
  return by_image;
}

// Takes the tasks' operators, and leaves the fused task where the first branch ended.
void fuse_siblings(Graph& graph, int image, Siblings siblings) {
  std::ranges::sort(siblings, {}, [](const auto& found) { return *found.tasks.rbegin(); });
  Task fused{.reads = {image}, .branch = graph.edges[image].branch};
  std::vector<FusedBranch> branches;
  for (BranchFinder::Found& found : siblings) {
    FusedBranch branch{.formula = std::move(found.formula)};
    for (const size_t i : found.tasks) {
      const Task& task = branch.tasks.emplace_back(std::move(graph.tasks[i]));
      fused.members.push_back(task.node);
      for (const int edge : task.reads) {
        const bool is_new = std::ranges::count(fused.reads, edge) == 0;
        if (is_new && graph.edges[edge].device == Device::kCpu) fused.reads.push_back(edge);
      }
    }
    fused.writes.push_back(branch.tasks.back().writes[0]);
    branches.push_back(std::move(branch));
  }
  fused.node = fused.members.front();
  fused.op = make_fused_branches(image, std::move(branches));
  graph.tasks[*siblings.front().tasks.rbegin()] = std::move(fused);
}

}  // namespace

Graph with_fused_branches(Graph graph) {
  if (graph.num_branches == 1 || !graph.params.device_id) return graph;
  const BranchFinder finder(graph);
  std::map<int, Siblings> by_image = find_siblings(graph, finder);
  if (by_image.empty()) return graph;
  for (auto& [image, siblings] : by_image) fuse_siblings(graph, image, std::move(siblings));

  // The host's tasks go first, since a fused task may now stand before some that it needs.
  std::vector<Task> tasks;
  for (const bool follows_gpu : {false, true}) {
    for (size_t i = 0; i < graph.tasks.size(); i++) {
      if (finder.follows_gpu(i) != follows_gpu || graph.tasks[i].op == nullptr) continue;
      tasks.push_back(std::move(graph.tasks[i]));
    }
  }
  graph.tasks = std::move(tasks);
  return graph;
}

}  // namespace headrace
