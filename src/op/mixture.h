// The operator in which the sources of a mixture meet.
#pragma once

#include <vector>

#include "op/operator.h"

namespace headrace {

// Its inputs are the values of each source in turn. For each sample, the executor chooses a source,
// and loads only from the readers that those inputs depend on.
class MixtureOperator : public SampleOperator {
 public:
  virtual const std::vector<float>& weights() const = 0;
};

}  // namespace headrace
