#include "plugin/library.h"

#include <cxxabi.h>
#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string_view>

#include "core/error.h"
#include "core/os.h"
#include "core/warning.h"
#include "io/fs/file_system.h"
#include "io/fs/path.h"
#include "plugin/library_file.h"
#include "plugin/locations.h"

namespace headrace::plugin {
namespace {

constexpr std::string_view kDefineIt =
    "link the plugin to the library that defines it, or load that one first with `global_symbols`";

void check_fit(const LibraryFile& file) {
  require(!file.needs_dali_abi,
          "it was built for NVIDIA DALI, whose binaries fit no other library; rebuild it from the "
          "same source, with `headrace run cmake ...` or `headrace plugin build`");
  require(
      file.abi <= HEADRACE_PLUGIN_ABI,
      "it needs version {} of the plugin ABI, and Headrace {} has version {}; upgrade Headrace, "
      "or rebuild the plugin with this one",
      file.abi, HEADRACE_VERSION, HEADRACE_PLUGIN_ABI);
  require(file.abi > 0 || !file.has_entry,
          "its entry point is hidden; let the version script or export list keep `{}*`, and link "
          "a program with -ldali or -rdynamic",
          kEntryPrefix);
}

// The system's loader takes a path that it has opened before for the same file. A plugin that was
// refused and then mended needs another spelling.
std::string spell(const std::filesystem::path& path, const LibraryFile& file) {
  using Builds = std::map<decltype(file.identity), size_t>;
  static std::mutex mutex;
  static auto& builds_by_path = *new std::map<std::string, Builds>;

  const std::lock_guard lock(mutex);
  Builds& builds = builds_by_path[path];
  const size_t earlier = builds.try_emplace(file.identity, builds.size()).first->second;
  std::filesystem::path spelled = path.parent_path();
  for (size_t i = 0; i < earlier; i++) spelled /= ".";
  return spelled / path.filename();
}

// Any library that is loaded is whole, but its file may have gone since.
LibraryFile inspect_loaded(const std::string& name) {
  try {
    return inspect(name.empty() ? os::program_link() : name);
  } catch (const Error&) {
    return {};
  }
}

void check_fit_of_dependency(const std::string& path) {
  try {
    check_fit(inspect_loaded(path));
  } catch (const Error& error) {
    fail("it links to {}, and {}", path, error.what());
  }
}

std::string demangle(const std::string& symbol) {
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return name && symbol.starts_with("_Z") ? name.get() : symbol;
}

// The system's loader names only the first, which may be wanted by a dependency.
void warn_of_unresolved(const std::string& path, void* handle, const std::string& first) {
  std::string names = demangle(first);
  for (const std::string& symbol : inspect_loaded(path).imports) {
    const auto is_in = [&](void* scope) { return dlsym(scope, symbol.c_str()) != nullptr; };
    if (symbol != first && !is_in(handle) && !is_in(RTLD_DEFAULT)) names += ", " + demangle(symbol);
  }
  warn(
      fmt::format("{} uses functions that no library defines, and calling one would end the "
                  "process: {}; {}",
                  path, names, kDefineIt));
}

// Binding all at once is tried first, since only that tells of an unresolved function.
void* open_shared(const std::string& name) {
  if (void* handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) return handle;
  std::string cause = dlerror();
  constexpr std::string_view kUndefined = ": undefined symbol: ";
  if (const size_t at = cause.rfind(kUndefined); at != cause.npos) {
    const std::string user = cause.substr(0, at), symbol = cause.substr(at + kUndefined.size());
    // The static initialisers of such a library would call what is missing.
    if (user != name) check_fit_of_dependency(user);
    if (void* handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
      warn_of_unresolved(name, handle, symbol.substr(0, symbol.find(',')));
      return handle;
    }
    cause = dlerror();
  }
  if (cause.starts_with(name + ": ")) cause.erase(0, name.size() + 2);
  const auto says = [&](std::string_view words) { return cause.find(words) != cause.npos; };
  require(!says("undefined symbol"), "{}; {}{}", cause, kDefineIt,
          says("N4dali") ? ", and rebuild all that was built for NVIDIA DALI" : "");
  require(!says("cannot open shared object"),
          "{}; add the folder of that library to LD_LIBRARY_PATH", cause);
  fail("{}", cause);
}

// Lists each library after those that it links to.
void list_with_dependencies(void* handle, std::set<void*>& visited, std::vector<void*>& handles) {
  if (handle == nullptr || !visited.insert(handle).second) return;
  for (const char* name : os::dependencies_of(handle)) {
    list_with_dependencies(dlopen(name, RTLD_LAZY | RTLD_NOLOAD), visited, handles);
  }
  handles.push_back(handle);
}

std::vector<void*> with_dependencies(void* handle) {
  std::set<void*> visited;
  std::vector<void*> handles;
  list_with_dependencies(handle, visited, handles);
  return handles;
}

void add_own_entry_points(void* handle, Library& library) {
  for (int abi = 1; abi <= HEADRACE_PLUGIN_ABI; abi++) {
    void* symbol = dlsym(handle, fmt::format("{}{}", kEntryPrefix, abi).c_str());
    // dlsym looks in other libraries too.
    if (symbol == nullptr || !os::contains(handle, symbol)) continue;
    library.entry_points.push_back({reinterpret_cast<decltype(EntryPoint::function)>(symbol), abi});
  }
}

// A name that only the system's loader can place: in its cache, or among what is loaded.
void* open_by_name(const std::string& name) {
  if (void* loaded = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD)) return loaded;
  if (io::path_exists(name)) {
    fail(ErrorKind::kNotFound, "the current folder is not searched; write ./{}", name);
  }
  try {
    return open_shared(name);
  } catch (const Error& error) {
    if (!std::string_view(error.what()).starts_with("cannot open shared object")) throw;
    fail(ErrorKind::kNotFound,
         "there is no such file on the library search path; give its path, with a slash");
  }
}

}  // namespace

Library open_library(const std::string& name) {
  if (name.empty()) fail(ErrorKind::kValue, "the path is empty");
  io::check_path(name);

  Library library;
  void* handle = nullptr;
  if (const auto found = name.find('/') != name.npos ? name : search_for(name)) {
    const LibraryFile file = inspect(*found);
    require(file.is_shared, "it is not a shared library; link it with -shared");
    check_fit(file);
    // Only the folder is resolved, so that $ORIGIN is what it would be for the path as given.
    const std::filesystem::path given = std::filesystem::absolute(*found);
    library.path = std::filesystem::canonical(given.parent_path()) / given.filename();
    library.opened_as = spell(library.path, file);
    handle = open_shared(library.opened_as);
  } else {
    handle = open_by_name(name);
    library.path = library.opened_as = os::path_of(handle);
  }
  for (void* each : with_dependencies(handle)) {
    add_own_entry_points(each, library);
    try {
      const std::string path = os::path_of(each);
      each == handle ? check_fit(inspect_loaded(path)) : check_fit_of_dependency(path);
    } catch (const Error& error) {
      if (library.flaw.empty()) library.flaw = error.what();
    }
  }
  return library;
}

Library find_mapped(const std::string& name) {
  std::error_code ignored;
  Library library{name.empty() ? std::filesystem::read_symlink(os::program_link(), ignored)
                               : std::filesystem::absolute(name, ignored).lexically_normal(),
                  name};
  // This waits for a thread that is still running the file's static initialisers.
  void* handle = dlopen(name.empty() ? nullptr : name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle != nullptr) add_own_entry_points(handle, library);
  if (handle != nullptr && library.entry_points.empty()) {
    dlclose(handle);
  } else if (handle != nullptr && !name.empty()) {
    // The program stands alone, so that one bad plugin does not take all the others with it.
    library.entry_points.clear();
    for (void* each : with_dependencies(handle)) add_own_entry_points(each, library);
  }
  dlerror();  // the client's next call of this must not tell of our probes
  return library;
}

void check_mapped_fit(const std::string& name) {
  LibraryFile file = inspect_loaded(name);
  file.needs_dali_abi = false;  // it has loaded, so it belongs to a real DALI in this process
  check_fit(file);
}

void open_dali_libraries() {
  for (const char* name :
       {"libdali.so", "libdali_operators.so", "libdali_core.so", "libdali_kernels.so"}) {
    dlopen(io::join_path(own_folder(), name).c_str(), RTLD_LAZY | RTLD_LOCAL);
  }
}

void share_symbols(const Library& library) {
  dlopen(library.opened_as.c_str(), RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
}

}  // namespace headrace::plugin
