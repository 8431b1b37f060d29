#include "graph/stages.h"

#include <algorithm>
#include <list>
#include <set>
#include <utility>

#include "op/input.h"

namespace headrace {
namespace {

using Action = Stage::Action;

// Fills each stage with all that is ready for it, so that there are as few stages as possible.
class Cutter {
 public:
  explicit Cutter(const Graph& graph)
      : graph_(graph), is_ready_(graph.edges.size() + graph.num_branches) {
    is_ready_[choice_of(0)] = true;
    for (const Task& task : graph.tasks) {
      const Action action{&task,
                          static_cast<int>(&task - graph.tasks.data()),
                          task.as<Reader>(),
                          task.as<SampleOperator>(),
                          task.as<BatchOperator>(),
                          task.as<MixedOperator>(),
                          task.as<Condition>(),
                          task.as<Join>()};
      if (task.as<Input>() != nullptr) {
        is_ready_[task.writes[0]] = true;
      } else {
        waiting_.push_back({action, kind_of(action)});
      }
    }
  }

  std::vector<Stage> cut() {
    std::vector<Stage> stages;
    while (!waiting_.empty()) {
      // Host work goes first: more of the GPU's work may then be ready for a single stage.
      Stage stage = take(Stage::kSamples, false);
      if (stage.actions.empty()) stage = take(Stage::kHost, false);
      if (stage.actions.empty()) stage = take(Stage::kHost, true);
      if (stage.actions.empty()) stage = take(Stage::kGpu, false);
      if (stage.actions.empty()) stage = take(Stage::kGpu, true);
      if (stage.actions.empty()) fail(ErrorKind::kInternal, "no operator of the graph can run");
      stages.push_back(std::move(stage));
    }
    return stages;
  }

 private:
  struct Waiting {
    Action action;
    Stage::Kind kind;
  };

  // Which samples take a branch is waited for as an edge is.
  size_t choice_of(int branch) const { return graph_.edges.size() + branch; }

  bool on_gpu(int edge) const { return graph_.edges[edge].device == Device::kGpu; }

  Stage::Kind kind_of(const Action& action) const {
    const Task& task = *action.task;
    const bool runs_on_host = task.node->backend() == Backend::kCpu;
    if (action.batch == nullptr) {
      return runs_on_host || action.mixed != nullptr ? Stage::kSamples : Stage::kGpu;
    }
    const bool reads_gpu =
        std::any_of(task.reads.begin(), task.reads.end(), [&](int edge) { return on_gpu(edge); });
    return runs_on_host && !reads_gpu ? Stage::kHost : Stage::kGpu;
  }

  Stage take(Stage::Kind kind, bool ordered) {
    Stage stage{.kind = kind, .is_ordered = ordered};
    const std::vector<bool> was_ready = is_ready_;
    for (auto next = waiting_.begin(); next != waiting_.end();) {
      const auto current = next++;
      const Action& action = current->action;
      const std::vector<int>& reads = action.task->reads;
      // Reads move to the front, so what they need must come from an earlier stage.
      const std::vector<bool>& ready = action.reads_storage() ? was_ready : is_ready_;
      if (current->kind != kind || ordered != (action.batch && !action.batch->is_pure()) ||
          !ready[choice_of(action.task->branch)] ||
          (action.join != nullptr && !ready[choice_of(action.join->if_true)]) ||
          !std::all_of(reads.begin(), reads.end(), [&](int edge) { return ready[edge]; })) {
        continue;
      }
      stage.actions.push_back(action);
      if (action.mixed != nullptr && kind == Stage::kSamples) {
        current->kind = Stage::kGpu;
        continue;
      }
      // What the GPU writes to the host is there only once the stage has ended.
      for (const int edge : action.task->writes) {
        is_ready_[edge] = kind != Stage::kGpu || on_gpu(edge);
      }
      if (const Condition* condition = action.condition) {
        is_ready_[choice_of(condition->if_true)] = is_ready_[choice_of(condition->if_false)] = true;
      }
      waiting_.erase(current);
      if (ordered) break;
    }

    for (const Action& action : stage.actions) {
      if (kind != Stage::kGpu) break;
      for (const int edge : action.task->writes) is_ready_[edge] = true;
    }
    std::stable_partition(stage.actions.begin(), stage.actions.end(),
                          [](const Action& action) { return action.reads_storage(); });
    return stage;
  }

  const Graph& graph_;
  std::vector<bool> is_ready_;
  std::list<Waiting> waiting_;
};

struct Lifetime {
  Stage *made_in = nullptr, *last_stage = nullptr;  // `made_in` is null for what is fed
  Action* last_action = nullptr;
  const MixedOperator* stager = nullptr;
  bool is_prepared = false;  // a mixed operator declares it ahead of its stage
};

std::vector<Lifetime> find_lifetimes(const Graph& graph, std::vector<Stage>& stages) {
  std::vector<Lifetime> lifetimes(graph.edges.size());
  for (Stage& stage : stages) {
    for (Action& action : stage.actions) {
      for (const int edge : action.task->writes) {
        lifetimes[edge] = {&stage, &stage, &action, nullptr, action.mixed != nullptr};
      }
      for (const int edge : action.task->reads) {
        lifetimes[edge].last_stage = &stage;
        lifetimes[edge].last_action = &action;
      }
      if (action.mixed != nullptr) lifetimes[action.task->reads[0]].stager = action.mixed;
    }
  }
  return lifetimes;
}

Storage storage_of(const Edge& edge, const Lifetime& life) {
  if (edge.device == Device::kGpu) return edge.output < 0 ? Storage::kQueue : Storage::kGpu;
  if (life.made_in != nullptr && life.made_in->kind == Stage::kGpu) return Storage::kDownload;
  if (edge.output >= 0) return Storage::kHost;
  if (life.made_in == nullptr) return life.stager != nullptr ? Storage::kStaged : Storage::kHost;
  if (life.made_in->kind != Stage::kSamples) return Storage::kHost;
  if (life.stager != nullptr) {
    return life.stager->parses_input() ? Storage::kCachedThenStaged : Storage::kStaged;
  }
  return life.made_in == life.last_stage ? Storage::kWorker : Storage::kHost;
}

// Hands out columns as a compiler does registers.
class ColumnAllocator {
 public:
  ColumnAllocator(StagePlan& plan, const std::vector<Lifetime>& lifetimes)
      : plan_(plan), lifetimes_(lifetimes) {}

  void place(const Stage& stage, const Action& action) {
    // What lies between fused operators is only planned, and is set anew before each use.
    const std::vector<const Node*>& members = action.task->members;
    for (size_t i = 0, next = 0; i + 1 < members.size(); i++) {
      const int edge = members[i]->outputs[0];
      if (std::ranges::count(action.task->writes, edge) > 0) {
        next = 0;  // the rest is another branch
        continue;
      }
      if (next == between_members_.size()) between_members_.push_back(plan_.num_columns++);
      plan_.columns[edge] = between_members_[next++];
    }
    // Reads and mixed operators write before the actions that are listed ahead of them have ended.
    for (const int edge : action.task->writes) {
      if (action.reads_storage() || action.mixed != nullptr || !dies_in(stage, edge)) continue;
      if (free_.empty()) free_.push_back(plan_.num_columns++);
      plan_.columns[edge] = free_.back();
      free_.pop_back();
    }
    for (const int edge : action.release) {
      if (plan_.columns[edge] >= 0) free_.push_back(plan_.columns[edge]);
    }
  }

 private:
  bool dies_in(const Stage& stage, int edge) const {
    const Lifetime& life = lifetimes_[edge];
    return life.last_stage == &stage && std::ranges::count(life.last_action->release, edge) > 0;
  }

  StagePlan& plan_;
  const std::vector<Lifetime>& lifetimes_;
  std::vector<int> free_, between_members_;
};

void share_columns(StagePlan& plan, const std::vector<Lifetime>& lifetimes) {
  ColumnAllocator allocator(plan, lifetimes);
  for (const Stage& stage : plan.stages) {
    for (const Action& action : stage.actions) allocator.place(stage, action);
  }
}

}  // namespace

StagePlan plan_stages(const Graph& graph, bool keep_values) {
  StagePlan plan{Cutter(graph).cut()};
  const std::vector<Lifetime> lifetimes = find_lifetimes(graph, plan.stages);
  std::vector<bool> is_output(graph.edges.size());
  std::vector<bool> is_released(graph.edges.size());
  for (const GraphOutput& output : graph.outputs) is_output[output.edge] = true;
  for (size_t edge = 0; edge < graph.edges.size(); edge++) {
    const Lifetime& life = lifetimes[edge];
    const Storage storage = plan.storage.emplace_back(storage_of(graph.edges[edge], life));
    if (is_output[edge] || life.last_stage == nullptr) continue;

    // A GPU stage may be repeated, so it keeps what it was given; and of what it makes, stream
    // order protects only the queue's memory.
    const bool goes_early = life.last_stage->kind != Stage::kGpu ||
                            (storage == Storage::kQueue && life.made_in == life.last_stage);
    std::vector<int>* list = &life.last_stage->release;
    if (goes_early) {
      const bool keeps_shape = life.is_prepared && life.last_stage->kind == Stage::kGpu;
      list = keeps_shape ? &life.last_action->release_memory : &life.last_action->release;
    }
    list->push_back(static_cast<int>(edge));
    is_released[edge] = list != &life.last_action->release_memory;
  }

  plan.columns.assign(graph.edges.size(), -1);
  if (!keep_values) share_columns(plan, lifetimes);
  std::set<int> kept;
  for (size_t edge = 0; edge < graph.edges.size(); edge++) {
    int& column = plan.columns[edge];
    if (graph.edges[edge].same_as >= 0) column = plan.columns[graph.edges[edge].same_as];
    if (column < 0) column = plan.num_columns++;
    if (!is_released[edge] && graph.edges[edge].same_as < 0) kept.insert(column);
  }
  plan.kept_columns.assign(kept.begin(), kept.end());
  return plan;
}

}  // namespace headrace
