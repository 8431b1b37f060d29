#include "plugin/library.h"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string_view>

#include "core/error.h"
#include "io/fs/file_system.h"
#include "io/fs/path.h"
#include "plugin/library_file.h"
#include "plugin/locations.h"

namespace headrace::plugin {
namespace {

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
          "its entry point is hidden; let the version script or export list keep `{}*`",
          kEntryPrefix);
}

// Plugins that link with -ldali ask for these by name, and have no path to them.
void open_dali_libraries() {
  for (const char* name : {"libdali.so", "libdali_operators.so"}) {
    dlopen(io::join_path(own_folder(), name).c_str(), RTLD_LAZY | RTLD_LOCAL);
  }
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

void* open_now(const std::string& name) {
  if (void* handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) return handle;
  std::string_view cause = dlerror();
  if (cause.starts_with(name + ": ")) cause.remove_prefix(name.size() + 2);
  const auto says = [&](std::string_view words) { return cause.find(words) != cause.npos; };
  if (says("undefined symbol")) {
    fail(
        "{}; link the plugin to the library that defines it, or load that one first with "
        "`global_symbols`{}",
        cause, says("N4dali") ? ", and rebuild all that was built for NVIDIA DALI" : "");
  }
  require(!says("cannot open shared object"),
          "{}; add the folder of that library to LD_LIBRARY_PATH", cause);
  fail("{}", cause);
}

const link_map& map_of(void* handle) {
  link_map* map = nullptr;
  require(dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0,
          "the system's loader does not describe it");
  return *map;
}

std::vector<const char*> dependencies_of(const link_map& map) {
  ElfW(Addr) names = 0;
  for (const ElfW(Dyn)* entry = map.l_ld; entry->d_tag != DT_NULL; entry++) {
    if (entry->d_tag == DT_STRTAB) names = entry->d_un.d_ptr;
  }
  if (names < map.l_addr) names += map.l_addr;  // only some loaders have relocated it

  std::vector<const char*> needed;
  for (const ElfW(Dyn)* entry = map.l_ld; entry->d_tag != DT_NULL; entry++) {
    if (entry->d_tag != DT_NEEDED) continue;
    needed.push_back(reinterpret_cast<const char*>(names + entry->d_un.d_val));
  }
  return needed;
}

// Any library that is loaded is whole, but its file may have gone since.
LibraryFile inspect_loaded(const link_map& map) {
  try {
    return inspect(map.l_name);
  } catch (const Error&) {
    return {};
  }
}

void find_entry_points(void* handle, std::set<void*>& visited, Library& library) {
  const bool is_dependency = !visited.empty();
  if (handle == nullptr || !visited.insert(handle).second) return;
  const link_map& map = map_of(handle);
  try {
    check_fit(inspect_loaded(map));
  } catch (const Error& error) {
    if (!is_dependency) throw;
    fail("it links to {}, and {}", map.l_name, error.what());
  }

  for (const char* name : dependencies_of(map)) {
    find_entry_points(dlopen(name, RTLD_LAZY | RTLD_NOLOAD), visited, library);
  }
  for (int abi = 1; abi <= HEADRACE_PLUGIN_ABI; abi++) {
    // This may find a dependency's again.
    void* symbol = dlsym(handle, fmt::format("{}{}", kEntryPrefix, abi).c_str());
    if (symbol == nullptr || !visited.insert(symbol).second) continue;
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
    return open_now(name);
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
  static std::once_flag once;
  std::call_once(once, open_dali_libraries);

  Library library;
  void* handle = nullptr;
  if (const auto found = name.find('/') != name.npos ? name : search_for(name)) {
    const LibraryFile file = inspect(*found);
    check_fit(file);
    // Only the folder is resolved, so that $ORIGIN is what it would be for the path as given.
    const std::filesystem::path given = std::filesystem::absolute(*found);
    library.path = std::filesystem::canonical(given.parent_path()) / given.filename();
    library.opened_as = spell(library.path, file);
    handle = open_now(library.opened_as);
  } else {
    handle = open_by_name(name);
    library.path = library.opened_as = map_of(handle).l_name;
  }
  std::set<void*> visited;
  find_entry_points(handle, visited, library);
  return library;
}

void share_symbols(const Library& library) {
  dlopen(library.opened_as.c_str(), RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
}

}  // namespace headrace::plugin
