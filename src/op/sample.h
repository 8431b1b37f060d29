// One sample, as one operator sees it.
#pragma once

#include <string>

#include "core/random.h"
#include "core/tensor.h"
#include "op/node.h"
#include "op/workspace.h"

namespace headrace {

class Sample {
 public:
  Sample(Workspace& workspace, const Node& node, int index)
      : workspace_(&workspace), node_(&node), index_(index) {}

  int num_inputs() const { return static_cast<int>(node_->inputs.size()); }

  // An operator that plans a copy or a resampling must not read its first input's data: once
  // fused, that input has only a shape, a type and a layout.
  const Tensor& input(int i) const { return edge(node_->inputs[i]); }

  // The input's layout, checked against those that the schema lists. An input without one is taken
  // to have the first listed layout of its rank.
  Layout layout(int i) const;

  // Declares an output, without memory. It takes the first input's source.
  void set_output(int i, const Shape& shape, DType dtype, Layout layout = {});

  // Declares an output that will hold a copy of `original`, and so is text if that is.
  void set_output_like(int i, const View& original);

  // Declares an output and gives it uninitialised host memory.
  const View& allocate_output(int i, const Shape& shape, DType dtype, Layout layout = {});

  // Gives host memory to an output that is declared already.
  const View& allocate_output(int i);

  // Makes an existing tensor an output, without a copy.
  void share_output(int i, Tensor tensor) { output(i) = std::move(tensor); }

  // Names where a declared output came from, for `source_info` and for errors.
  void set_source_info(int i, std::string source);

  Tensor& output(int i) const { return edge(node_->outputs[i]); }

  // This operator's numbers for this sample. Each call starts the same stream again.
  Random random() const { return {node_->seed, workspace_->key(index_)}; }

  // The rest serves the engine.

  int index() const { return index_; }
  const Node& node() const { return *node_; }
  Workspace& workspace() const { return *workspace_; }
  Tensor& edge(int number) const { return workspace_->value(index_, number); }

  // Moves on to another member of a fused operator, which then takes the blame for errors.
  void enter(const Node& node) { node_ = &node; }

 private:
  Workspace* workspace_;
  const Node* node_;
  int index_;
};

}  // namespace headrace
