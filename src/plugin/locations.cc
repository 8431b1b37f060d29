#include "plugin/locations.h"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>

#include "core/error.h"
#include "core/os.h"
#include "io/fs/file_system.h"
#include "io/fs/path.h"

namespace headrace::plugin {
namespace {

const Dl_info& own_library() {
  static const Dl_info info = [] {
    Dl_info found{};
    dladdr(reinterpret_cast<const void*>(&own_library), &found);
    return found;
  }();
  return info;
}

// Taken when the library is loaded, as its path may be relative to a folder that is left later.
const std::string own_folder_at_start =
    std::filesystem::absolute(own_library().dli_fname).parent_path().lexically_normal();

bool asks_for_current_folder() {
  const char* path = std::getenv("LD_LIBRARY_PATH");
  const std::string list = fmt::format(":{}:", path == nullptr ? "" : path);
  return list.find(":.:") != std::string::npos || list.find(":./:") != std::string::npos;
}

}  // namespace

std::optional<std::string> search_for(const std::string& name) {
  void* self = dlopen(own_library().dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (self == nullptr) return std::nullopt;
  for (const std::string& folder : os::search_path_of(self)) {
    if (folder == "." && !asks_for_current_folder()) continue;
    std::string path = io::join_path(folder, name);
    if (io::path_exists(path)) return path;
  }
  return std::nullopt;
}

const std::string& own_folder() { return own_folder_at_start; }

const void* own_base_address() { return own_library().dli_fbase; }

}  // namespace headrace::plugin
