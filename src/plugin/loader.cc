#include "plugin/loader.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <mutex>
#include <string_view>
#include <system_error>
#include <utility>

#include "core/warning.h"
#include "io/fs/path.h"
#include "plugin/boundary.h"
#include "plugin/host.h"
#include "plugin/library.h"
#include "plugin/library_file.h"
#include "plugin/linker.h"
#include "plugin/locations.h"

namespace headrace::plugin {
namespace {

namespace fs = std::filesystem;

constexpr const char* kPreloadVariable = "DALI_PRELOAD_PLUGINS";

class Plugins {
 public:
  static Plugins& instance() {
    static auto* const plugins = new Plugins;  // workers may outlive static destructors
    return *plugins;
  }

  void add(const Library& library) {
    const std::lock_guard lock(mutex_);
    Loaded plugin{library.path};
    Declarations declarations;
    std::vector<Answer*> answers;
    for (const EntryPoint& entry : library.entry_points) {
      Answer& answer = ask(entry);
      if (answer.is_published) continue;
      require(answer.registrar.refusal.empty(), "{}; mend the plugin and build it again",
              answer.registrar.refusal);
      declarations.merge(answer.registrar.declarations);
      answers.push_back(&answer);
      plugin.abi = std::max(plugin.abi, entry.abi);
    }
    if (answers.empty()) return;

    plugin.operators = linker_.publish(declarations, library.path);
    for (Answer* answer : answers) *answer = {.is_published = true};
    loaded_.push_back(std::move(plugin));
  }

  std::vector<Loaded> loaded() {
    const std::lock_guard lock(mutex_);
    return loaded_;
  }

 private:
  struct Answer {
    HeadraceRegistrar registrar;
    bool is_published = false;
  };

  // An entry point is called once, however often its library is tried.
  Answer& ask(const EntryPoint& entry) {
    const auto [found, is_new] = answers_.try_emplace(reinterpret_cast<void*>(entry.function));
    HeadraceRegistrar& registrar = found->second.registrar;
    try {
      if (is_new) call(entry.function, &host(), &registrar);
    } catch (...) {
      const Error error = Error::from(std::current_exception());
      if (registrar.refusal.empty()) registrar.refusal = error.what();
    }
    return found->second;
  }

  std::recursive_mutex mutex_;  // an entry point may load other plugins
  std::map<void*, Answer> answers_;
  Linker linker_;
  std::vector<Loaded> loaded_;
};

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
  while (!list.empty()) {
    const std::string path(list.substr(0, list.find(':')));
    list.remove_prefix(std::min(list.size(), path.size() + 1));
    if (path.empty()) continue;
    (is_folder(path) ? load_directory : load_library)(path, {.allow_fail = true});
  }
}

}  // namespace

void load_library(const std::string& path, LoadOptions options) {
  attempt("library", path, options, [&] {
    const Library library = open_library(path);
    Plugins::instance().add(library);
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
  static bool has_begun = false;
  const std::lock_guard lock(mutex);
  if (std::exchange(has_begun, true)) return;
  if (!uses_default_folder()) return load_listed(read_text(std::getenv(kPreloadVariable)));
  load_directory(io::join_path(own_folder(), "plugin"), {.allow_fail = true});
}

std::vector<Loaded> loaded() { return Plugins::instance().loaded(); }

}  // namespace headrace::plugin
