#include "io/fs/file_system.h"

#include <map>
#include <mutex>
#include <utility>

#include "core/error.h"
#include "io/fs/local.h"

namespace headrace::io {
namespace {

struct Schemes {
  std::mutex mutex;
  std::map<std::string, std::unique_ptr<FileSystem>, std::less<>> by_name;
};

Schemes& schemes() {
  static auto* const all = new Schemes;  // workers may outlive static destructors
  return *all;
}

}  // namespace

void register_file_system(std::string_view scheme, std::unique_ptr<FileSystem> file_system) {
  const std::lock_guard lock(schemes().mutex);
  require(schemes().by_name.emplace(scheme, std::move(file_system)).second,
          "{}:// has a file system already", scheme);
}

const FileSystem& file_system_of(std::string_view path) {
  const size_t end = path.find("://");
  if (end == std::string_view::npos) return local_file_system();
  const std::lock_guard lock(schemes().mutex);
  const auto found = schemes().by_name.find(path.substr(0, end));
  return found == schemes().by_name.end() ? local_file_system() : *found->second;
}

}  // namespace headrace::io
