// Calls a function when a scope ends, however it ends.
#pragma once

#include <utility>

#include "dali/glue/config.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

template <class Function>
[[nodiscard]] auto AtScopeExit(Function function) {
  struct Guard {
    Function function;
    ~Guard() noexcept(false) { function(); }
  };
  return Guard{std::move(function)};
}

}  // namespace HEADRACE_HEADERS
}  // namespace dali
