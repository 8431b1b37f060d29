// Loads plugins. Safe on any thread, while pipelines run. A library is never unloaded.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace headrace::plugin {

struct LoadOptions {
  bool global_symbols = false;  // libraries that are loaded later may use this one's symbols
  bool allow_fail = false;      // warn instead of throwing
};

// Adds all of the library's operators, and those of the libraries that it links to, or else none.
// A name without a slash is looked for where the system's loader looks. Loading a file again does
// nothing.
void load_library(const std::string& path, LoadOptions options = {});

// Loads each libdali_*.so under a folder, in order of path. Does nothing if there is no such
// folder.
void load_directory(const std::string& path, LoadOptions options = {});

// Loads what DALI_PRELOAD_PLUGINS lists, or else the folder `plugin` beside libheadrace.so. Acts
// once for each value of that variable, and only warns of failures.
void load_default_plugins();

// Whether DALI_PRELOAD_PLUGINS leaves the choice of plugins to Headrace.
bool uses_default_folder();

// Plugins that link with -ldali ask for libdali.so and its companions by name, and have no path to
// them. After this they get Headrace's.
void load_dali_libraries();

struct Loaded {
  std::string path;
  int abi = 0;
  std::vector<std::string> operators;  // by schema name
};

// In order of loading.
std::vector<Loaded> loaded();

// A library that is in the process, though its operators are not.
struct Refused {
  std::string path, cause;
  std::set<std::string> operators;  // empty if they are not known
};

std::vector<Refused> refused();

}  // namespace headrace::plugin
