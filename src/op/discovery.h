// How the registry learns of operators that are in the process though nobody has added them.
#pragma once

#include <string>
#include <string_view>

namespace headrace::registry {

struct Discovery {
  // Adds them. It is called for every look-up, and looks harder once a name has been missed.
  void (*update)(bool after_miss);

  // Why an operator of that name may be missing. Empty if no reason is known.
  std::string (*explain)(std::string_view name);
};

// For a static initialiser.
void set_discovery(const Discovery& discovery);

}  // namespace headrace::registry
