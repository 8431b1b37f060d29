// Cuts a graph into the stages that each iteration passes through, one after the other.
#pragma once

#include <vector>

#include "graph/branches.h"
#include "graph/graph.h"
#include "op/reader.h"

namespace headrace {

struct Stage {
  // One task's work in this stage. Exactly one of the operator pointers is set.
  struct Action {
    const Task* task = nullptr;
    int number = 0;  // of the task in the graph
    const Reader* reader = nullptr;
    const SampleOperator* sample = nullptr;
    BatchOperator* batch = nullptr;
    const MixedOperator* mixed = nullptr;  // prepares in a sample stage, launches in a GPU stage
    const Condition* condition = nullptr;
    const Join* join = nullptr;
    std::vector<int> release;         // edges that are no longer needed after this
    std::vector<int> release_memory;  // the same, where a repeat of the stage needs the shapes

    // Whether it waits for storage. Such actions open a sample stage.
    bool reads_storage() const { return reader != nullptr || task->node->schema->reads_files; }
  };

  enum Kind {
    kSamples,  // a worker carries one sample through all actions
    kHost,     // operators that need the whole batch, one after another
    kGpu,      // one thread queues all actions; the stage ends when the GPU has done them
  };

  Kind kind = kSamples;
  std::vector<Action> actions;  // those that read come first
  std::vector<int> release;     // edges that are no longer needed once the stage has ended
  bool is_ordered = false;      // iterations pass one at a time, in order
};

// Where an edge's memory comes from.
enum class Storage {
  kWorker,  // host memory that dies within a sample stage, and so stays in the worker's cache
  kHost,    // any other host memory
  kStaged,  // the batch's pinned block, from where a mixed operator takes it without a copy
  kCachedThenStaged,  // like kWorker, until a mixed operator has copied it into that block
  kDownload,          // pinned memory that the GPU writes
  kQueue,             // GPU memory that only the iteration's own stream uses
  kGpu,               // GPU memory that the user will get
};

struct StagePlan {
  std::vector<Stage> stages;
  std::vector<Storage> storage;  // for each edge

  // Each sample has a row of values. Edges that are never needed together share a column of it.
  std::vector<int> columns;  // for each edge
  int num_columns = 0;
  std::vector<int> kept_columns;  // those that may still hold a value after the last stage
};

// With `keep_values`, each edge has a column of its own.
StagePlan plan_stages(const Graph& graph, bool keep_values = false);

}  // namespace headrace
