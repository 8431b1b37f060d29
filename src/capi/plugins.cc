// The calls that load plugins.
#include "capi/boundary.h"
#include "headrace/headrace.h"
#include "plugin/loader.h"

using namespace headrace;
using namespace headrace::capi;

daliResult_t headraceLoadLibrary(const char* path, daliBool global_symbols, daliBool allow_fail) {
  return guarded([&] {
    plugin::load_library(not_null(path, "path"), {is_true(global_symbols), is_true(allow_fail)});
  });
}

daliResult_t headraceLoadDirectory(const char* path, daliBool global_symbols, daliBool allow_fail) {
  return guarded([&] {
    plugin::load_directory(not_null(path, "path"), {is_true(global_symbols), is_true(allow_fail)});
  });
}

daliResult_t headraceLoadDefaultPlugins() { return guarded(plugin::load_default_plugins); }
