// An operator that the user feeds, and that keeps its own queue. Unlike an Input it may take any
// number of batches in an iteration, and feed itself.
#pragma once

#include <optional>
#include <string>

#include "op/input.h"

namespace headrace {

// The executor calls these under its lock, also while the operator runs. None may block.
class FedOperator : public BatchOperator {
 public:
  // They describe what it wants, but it is left to check that itself.
  virtual const InputOptions& options() const = 0;

  virtual void feed(TensorList batch, const std::optional<std::string>& data_id) = 0;

  // Whether another iteration can start.
  virtual bool has_batch() noexcept = 0;

  // Starts that iteration, and returns its size. The outputs may have fewer samples.
  virtual int take_batch() = 0;
};

}  // namespace headrace
