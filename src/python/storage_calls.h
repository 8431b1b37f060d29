// Calls from the threads that read into python/headrace/_storage.
#pragma once

#include <string>
#include <vector>

namespace headrace::python {

// Calls a function of `_storage.calls` with bytes, and returns its list of bytes. Any thread may
// call it. Throws if the function has failed, or if Python is shutting down.
std::vector<std::string> call_storage(const char* function,
                                      const std::vector<std::string>& arguments);

// For `atexit`. pyarrow must not be torn down under a call.
void stop_storage_calls();

}  // namespace headrace::python
