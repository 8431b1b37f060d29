// An input that the user feeds. The executor keeps its queue; this only says what it accepts.
#pragma once

#include <optional>

#include "op/operator.h"

namespace headrace {

struct InputOptions {
  std::optional<DType> dtype;
  std::optional<int> rank;
  std::optional<Layout> layout;
  bool no_copy = false, blocking = false, repeat_last = false;
};

class Input final : public Operator {
 public:
  explicit Input(const InputOptions& options) : options_(options) {}
  const InputOptions& options() const { return options_; }

 private:
  InputOptions options_;
};

}  // namespace headrace
