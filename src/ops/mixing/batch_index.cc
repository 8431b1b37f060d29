#include "ops/mixing/batch_index.h"

namespace headrace::arrays {

BatchIndex::BatchIndex(const Batch& batch, std::string_view argument) : argument_(argument) {
  const auto& edges = batch.node().argument_edges;
  const auto edge = edges.find(argument);
  for (int i = 0, slot = 0; i < batch.size(); i++, slot++) {
    for (; slot < batch[i].index(); slot++) {
      if (edge != edges.end() && batch.workspace().has_value(slot, edge->second)) {
        inputs_.push_back(nullptr);
      }
    }
    inputs_.push_back(&batch[i].input(0));
  }
}

const Tensor& BatchIndex::input_at(int position) const {
  require(position >= 0 && position < std::ssize(inputs_),
          "`{}` has {}, but {} samples reach this operator; those that were skipped or took "
          "another branch do not",
          argument_, position, inputs_.size());
  require(inputs_[position] != nullptr, "`{}` has {}, but that sample was skipped", argument_,
          position);
  return *inputs_[position];
}

}  // namespace headrace::arrays
