#include "io/fs/file_system.h"

#include <pthread.h>

#include <map>
#include <mutex>
#include <utility>

#include "core/error.h"
#include "io/fs/local.h"
#include "io/fs/path.h"
#include "io/fs/url.h"

namespace headrace::io {
namespace {

class FileUrls final : public FileSystem {
 public:
  std::unique_ptr<File> open(const std::string& url) const override {
    return local_file_system().open(path_in(url));
  }
  std::vector<Entry> list(const std::string& url, const NameTest& wanted) const override {
    return local_file_system().list(path_in(url), wanted);
  }
  std::optional<EntryKind> stat(const std::string& url) const override {
    return local_file_system().stat(path_in(url));
  }

 private:
  // Taken as it is, without decoding "%20" and the like: readers join plain names to it.
  static std::string path_in(const std::string& url) { return url.substr(url.find("://") + 3); }
};

struct Schemes {
  Schemes() { by_name.emplace("file", std::make_unique<FileUrls>()); }

  std::mutex mutex;
  std::map<std::string, std::unique_ptr<FileSystem>, std::less<>> by_name;
  const FileSystem* for_others = &local_file_system();
};

const FileSystem* for_archives = nullptr;  // set while the library is loaded

Schemes& schemes() {
  static auto* const all = [] {
    // A child must not inherit the lock from a thread that stays with the parent.
    const auto unlock = [] { schemes().mutex.unlock(); };
    pthread_atfork([] { schemes().mutex.lock(); }, unlock, unlock);
    return new Schemes;  // workers may outlive static destructors
  }();
  return *all;
}

}  // namespace

void register_file_system(std::string_view scheme, std::unique_ptr<FileSystem> file_system) {
  const std::lock_guard lock(schemes().mutex);
  require(schemes().by_name.emplace(scheme, std::move(file_system)).second,
          "{}:// has a file system already", scheme);
}

void serve_other_schemes(std::unique_ptr<FileSystem> file_system) {
  const std::lock_guard lock(schemes().mutex);
  schemes().for_others = file_system.release();
}

void serve_archives(std::unique_ptr<FileSystem> file_system) {
  for_archives = file_system.release();
}

const FileSystem& file_system_of(std::string_view path) {
  const bool is_in_archive = for_archives != nullptr && end_of_archive_name(path) != path.npos;
  return is_in_archive ? *for_archives : storage_of(path);
}

const FileSystem& storage_of(std::string_view path) {
  const std::string_view scheme = scheme_of(path);
  if (scheme.empty()) return local_file_system();
  const std::lock_guard lock(schemes().mutex);
  const auto found = schemes().by_name.find(scheme);
  return found == schemes().by_name.end() ? *schemes().for_others : *found->second;
}

}  // namespace headrace::io
