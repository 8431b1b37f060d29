// Finds the samples that an argument names by their position in the batch.
#pragma once

#include <string_view>
#include <vector>

#include "op/batch.h"

namespace headrace::arrays {

// Positions count the samples for which the argument was made, also those that have failed since.
// Two operators that share an argument, one for images and one for labels, therefore agree on
// what it means, even if a sample is skipped between them.
class BatchIndex {
 public:
  BatchIndex(const Batch& batch, std::string_view argument);

  // The first input of that sample. Throws if there is none; let that fail the whole batch, so
  // that it does not hide the error of a sample that has failed.
  const Tensor& input_at(int position) const;

 private:
  std::string_view argument_;
  std::vector<const Tensor*> inputs_;  // null for a sample that has failed
};

}  // namespace headrace::arrays
