// The base of operators that keep nothing between iterations, and so can be checkpointed as they
// are.
#pragma once

#include <string>

#include "dali/pipeline/operator/operator.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

template <class Backend>
class StatelessOperator : public Operator<Backend> {
 public:
  explicit StatelessOperator(const OpSpec& spec) : Operator<Backend>(spec) {}

  void SaveState(OpCheckpoint& /*checkpoint*/, AccessOrder /*order*/) override {}
  void RestoreState(const OpCheckpoint& /*checkpoint*/) override {}
  std::string SerializeCheckpoint(const OpCheckpoint& /*checkpoint*/) const override { return {}; }
  void DeserializeCheckpoint(OpCheckpoint& /*checkpoint*/,
                             const std::string& bytes) const override {
    if (!bytes.empty()) glue::fail("the checkpoint holds a state, but the operator keeps none");
  }
};

}  // namespace HEADRACE_HEADERS
}  // namespace dali
