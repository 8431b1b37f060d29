// Calls from the threads that read into python/headrace/_storage.
#pragma once

#include <string>
#include <vector>

namespace headrace::python {

// Calls a function of `_storage.calls` with bytes, and returns its list of bytes. Any thread may
// call it. Throws if the function has failed, or if Python is shutting down.
std::vector<std::string> call_storage(const char* function,
                                      const std::vector<std::string>& arguments);

// For `atexit`. A thread that asked for the GIL any later would be ended in mid-stack.
void stop_storage_calls();

}  // namespace headrace::python
