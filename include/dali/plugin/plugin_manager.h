// Loads plugins from C++. Link with -ldali.
#pragma once

#include <string>

#include "dali/core/error_handling.h"
#include "headrace/headrace.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

class PluginManager {
 public:
  // With `allow_fail` a failure is printed; without, it is thrown.
  static void LoadLibrary(const std::string& path, bool global_symbols = false,
                          bool allow_fail = false) {
    check(headraceLoadLibrary(path.c_str(), global_symbols, allow_fail));
  }

  // Loads each libdali_*.so under a folder, in order of path.
  static void LoadDirectory(const std::string& path, bool global_symbols = false,
                            bool allow_fail = false) {
    check(headraceLoadDirectory(path.c_str(), global_symbols, allow_fail));
  }

  static void LoadDefaultPlugins() { check(headraceLoadDefaultPlugins()); }

 private:
  static void check(daliResult_t result) {
    if (result != DALI_SUCCESS) throw DALIException(daliGetLastErrorMessage());
  }
};

}  // namespace HEADRACE_HEADERS
}  // namespace dali
