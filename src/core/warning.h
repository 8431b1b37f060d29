// Warnings: things the user should hear about that do not stop the work.
#pragma once

#include <string>
#include <vector>

namespace headrace {

// Prints to stderr, unless a front end collects warnings. Safe on any thread.
void warn(std::string message);

// For front ends with warnings of their own, which workers cannot call into: from now on
// warnings wait for `take_warnings`.
void collect_warnings();
std::vector<std::string> take_warnings();

}  // namespace headrace
