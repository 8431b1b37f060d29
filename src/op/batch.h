// The live samples of one iteration, as one operator sees them. Never empty to begin with.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/tensor_list.h"
#include "op/sample.h"

namespace headrace {

class Batch {
 public:
  Batch(Workspace& workspace, const Node& node, std::vector<int> samples)
      : workspace_(&workspace), node_(&node), samples_(std::move(samples)) {}

  int size() const { return static_cast<int>(samples_.size()); }
  Sample operator[](int i) const { return {*workspace_, *node_, samples_[i]}; }

  // Visits the samples in order. One whose visit throws has failed, and leaves the batch.
  void for_each(const std::function<void(Sample&)>& visit);

  TensorList input(int i) const { return edge(node_->inputs[i]); }

  // Gives one contiguous buffer, on the operator's device, to an output that every sample declared.
  void allocate_output(int i);

  // Makes existing tensors an output, without a copy.
  void share_output(int i, const TensorList& list);

  GpuQueue& gpu() const { return workspace_->gpu(); }

  // The rest serves the engine.

  const Node& node() const { return *node_; }
  Workspace& workspace() const { return *workspace_; }
  TensorList edge(int number) const;
  void enter(const Node& node) { node_ = &node; }

 private:
  Workspace* workspace_;
  const Node* node_;
  std::vector<int> samples_;
};

}  // namespace headrace
