// What tells the pipeline how large its coming batches are.
#pragma once

#include "dali/glue/config.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

// Headrace asks only an InputOperator. It calls both methods once for each iteration, before that
// starts, and so perhaps while an earlier one runs. They must not block.
class BatchSizeProvider {
 public:
  virtual ~BatchSizeProvider() = default;
  virtual int NextBatchSize() = 0;
  virtual void Advance() = 0;
};

}  // namespace HEADRACE_HEADERS
}  // namespace dali
