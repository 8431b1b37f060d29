// Takes the splits out of a graph with conditionals. A split only passes a value on to one side, so
// it is enough to note once which side a sample takes, and to read the value where it was made.
#pragma once

#include "graph/graph.h"

namespace headrace {

// Stands for all splits by one condition. It reads only that, and writes nothing.
struct Condition final : Operator {
  explicit Condition(int first_branch) : if_true(first_branch), if_false(first_branch + 1) {}

  int if_true, if_false;
};

// Stands for a merge. It must wait for the condition's task, though it reads nothing of that one.
struct Join final : Operator {
  explicit Join(int true_branch) : if_true(true_branch) {}

  int if_true;
};

// Gives tasks and edges their branches, so that a value is made exactly where its sample takes its
// branch and has not failed. Changes nothing where that cannot hold: if splits and merges were
// wired by hand and do not nest as `if` statements do, or if an input may leave samples out.
void resolve_branches(Graph& graph);

}  // namespace headrace
