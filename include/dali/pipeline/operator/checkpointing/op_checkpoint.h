// Holds an operator's state between SaveState and SerializeCheckpoint, and on the way back.
#pragma once

#include <any>
#include <string>
#include <utility>

#include "dali/core/access_order.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

class OpCheckpoint {
 public:
  explicit OpCheckpoint(std::string instance_name) : name_(std::move(instance_name)) {}

  const std::string& OperatorName() const { return name_; }
  std::any& MutableCheckpointState() { return state_; }

  template <class State>
  const State& CheckpointState() const {
    const State* state = std::any_cast<State>(&state_);
    if (state == nullptr) glue::fail("the checkpoint holds a state of another type");
    return *state;
  }

  // Waits for the stream that is still writing the state.
  void SetOrder(AccessOrder order) { AccessOrder::host().wait(order); }

 private:
  std::string name_;
  std::any state_;
};

}  // namespace HEADRACE_HEADERS
}  // namespace dali
