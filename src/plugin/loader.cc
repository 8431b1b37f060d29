#include "plugin/loader.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <set>
#include <string_view>
#include <system_error>
#include <utility>

#include "core/ascii.h"
#include "core/warning.h"
#include "io/fs/path.h"
#include "plugin/boundary.h"
#include "plugin/catalog.h"
#include "plugin/discovery.h"
#include "plugin/library.h"
#include "plugin/locations.h"

namespace headrace::plugin {
namespace {

namespace fs = std::filesystem;

constexpr const char* kPreloadVariable = "DALI_PRELOAD_PLUGINS";

template <class Work>
void attempt(std::string_view what, const std::string& path, LoadOptions options, Work work) {
  try {
    work();
  } catch (...) {
    const Error error = Error::from(std::current_exception());
    // Scripts written for DALI look for the start of this.
    std::string message = fmt::format("Failed to load {} {}: {}", what, path, error.what());
    if (!options.allow_fail) throw Error(error.kind(), message);
    warn(std::move(message));
  }
}

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

std::vector<std::string> plugins_under(const std::string& folder) {
  std::vector<std::string> paths;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (name.starts_with("libdali_") && name.ends_with(".so") && !is_folder(entry.path())) {
      paths.push_back(entry.path());
    }
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

void load_listed(std::string_view list) {
  for (const std::string_view entry : split_at(':', list)) {
    const std::string path(entry);
    if (path.empty()) continue;
    (is_folder(path) ? load_directory : load_library)(path, {.allow_fail = true});
  }
}

}  // namespace

void load_library(const std::string& path, LoadOptions options) {
  attempt("library", path, options, [&] {
    load_dali_libraries();
    discover(false);  // what is there already comes first
    const DiscoveryPause pause;
    const Library library = open_library(path);
    Catalog::instance().add(library);
    if (options.global_symbols) share_symbols(library);
  });
}

void load_directory(const std::string& path, LoadOptions options) {
  std::vector<std::string> libraries;
  attempt("directory", path, options, [&] {
    io::check_path(path);
    if (is_folder(path)) libraries = plugins_under(path);
  });
  for (const std::string& library : libraries) load_library(library, options);
}

bool uses_default_folder() {
  const char* list = std::getenv(kPreloadVariable);
  return list == nullptr || std::string_view(list) == "default";
}

void load_default_plugins() {
  // Other threads wait until the plugins are there; a plugin that calls this itself does not.
  static std::recursive_mutex mutex;
  static auto& begun = *new std::set<std::string>;
  const std::lock_guard lock(mutex);
  const std::string list(uses_default_folder() ? "default"
                                               : read_text(std::getenv(kPreloadVariable)));
  if (!begun.insert(list).second) return;
  if (list != "default") return load_listed(list);
  load_directory(io::join_path(own_folder(), "plugin"), {.allow_fail = true});
}

void load_dali_libraries() {
  static std::once_flag once;
  std::call_once(once, open_dali_libraries);
}

std::vector<Loaded> loaded() {
  discover(false);
  return Catalog::instance().loaded();
}

std::vector<Refused> refused() {
  discover(true);
  return Catalog::instance().refused();
}

}  // namespace headrace::plugin
