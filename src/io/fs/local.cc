#include "io/fs/local.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <ctime>
#include <thread>
#include <utility>

#include "core/error.h"
#include "io/fs/path.h"

namespace headrace::io {
namespace {

// Repeats a call that gives -1 for a cause that may pass, for about two seconds.
template <class Call>
auto with_retries(Call call) {
  using namespace std::chrono_literals;
  for (auto pause = 1ms;; pause *= 2) {
    const auto result = TEMP_FAILURE_RETRY(call());
    if (result >= 0 || !is_transient(errno) || pause > 1100ms) return result;
    std::this_thread::sleep_for(pause);
  }
}

int open_for_reading(const std::string& path) {
  constexpr int kFlags = O_RDONLY | O_CLOEXEC | O_NOCTTY;
  const auto descriptor = with_retries([&] {
    // Without O_NONBLOCK a pipe would wait for its writer. With it, a file that a file server has
    // leased out is refused at first.
    const int result = open(path.c_str(), kFlags | O_NONBLOCK);
    return result < 0 && errno == EWOULDBLOCK ? open(path.c_str(), kFlags) : result;
  });
  if (descriptor < 0) fail_on_path("open", path, errno);
  return static_cast<int>(descriptor);
}

size_t size_of_regular_file(int descriptor, const std::string& path) {
  struct stat status {};
  if (fstat(descriptor, &status) != 0) fail_on_path("read", path, errno);
  if (!S_ISREG(status.st_mode)) {
    const char* kind = S_ISDIR(status.st_mode)    ? "folder"
                       : S_ISFIFO(status.st_mode) ? "pipe"
                                                  : "device";
    fail(ErrorKind::kIo, "cannot read \"{}\": it is a {}, not a file", path, kind);
  }
  return status.st_size;
}

class LocalFile final : public File {
 public:
  explicit LocalFile(std::string path)
      : path_(std::move(path)), descriptor_(open_for_reading(path_)) {
    try {
      size_ = size_of_regular_file(descriptor_, path_);
    } catch (...) {
      close(descriptor_);
      throw;
    }
  }
  ~LocalFile() override { close(descriptor_); }
  LocalFile(const LocalFile&) = delete;
  LocalFile& operator=(const LocalFile&) = delete;

  size_t size() const override { return size_; }

  void read(size_t offset, std::span<char> to) const override {
    while (!to.empty()) {
      const ssize_t count =
          with_retries([&] { return pread(descriptor_, to.data(), to.size(), offset); });
      if (count < 0) fail_on_path("read", path_, errno);
      if (count == 0) {
        fail(ErrorKind::kIo, "cannot read \"{}\": it had {} bytes when opened, but has none at {}",
             path_, size_, offset);
      }
      offset += count;
      to = to.subspan(count);
    }
  }

  FileStatus status() const override {
    struct stat status {};
    if (fstat(descriptor_, &status) != 0) fail_on_path("read", path_, errno);
    constexpr uint64_t kSecond = 1'000'000'000;
    return {static_cast<size_t>(status.st_size),
            static_cast<int64_t>(status.st_mtim.tv_sec * kSecond + status.st_mtim.tv_nsec),
            status.st_nlink > 0};
  }

  std::string version() const override {
    // A file that was written a moment ago may be written again within the same tick of its clock.
    constexpr time_t kCoarsestTick = 2;
    struct stat status {};
    if (fstat(descriptor_, &status) != 0) fail_on_path("read", path_, errno);
    if (std::time(nullptr) - status.st_ctim.tv_sec <= kCoarsestTick) return "";
    return fmt::format("{} {} {}.{} {}", status.st_ino, size_, status.st_ctim.tv_sec,
                       status.st_ctim.tv_nsec, path_.substr(path_.rfind('/') + 1));
  }

 private:
  std::string path_;
  int descriptor_;
  size_t size_ = 0;
};

EntryKind kind_of_mode(mode_t mode) {
  return S_ISREG(mode) ? EntryKind::kFile : S_ISDIR(mode) ? EntryKind::kFolder : EntryKind::kOther;
}

EntryKind kind_of_entry(DIR* stream, const std::string& folder, const dirent& entry) {
  if (entry.d_type != DT_LNK && entry.d_type != DT_UNKNOWN)
    return kind_of_mode(DTTOIF(entry.d_type));
  struct stat status {};
  if (fstatat(dirfd(stream), entry.d_name, &status, 0) == 0) return kind_of_mode(status.st_mode);
  // To skip on a passing fault would give ranks different lists.
  const int error = errno;
  if (error != ENOENT && error != ENOTDIR && error != ELOOP) {
    fail_on_path("open", join_path(folder, entry.d_name), error);
  }
  return EntryKind::kOther;
}

class LocalFileSystem final : public FileSystem {
 public:
  std::unique_ptr<File> open(const std::string& path) const override {
    check_path(path);
    return std::make_unique<LocalFile>(path);
  }

  std::vector<Entry> list(const std::string& folder, const NameTest& wanted) const override {
    check_path(folder);
    const auto close_stream = [](DIR* stream) { closedir(stream); };
    const std::unique_ptr<DIR, decltype(close_stream)> stream(opendir(folder.c_str()));
    if (!stream) fail_on_path("open the folder", folder, errno);

    std::vector<Entry> entries;
    while (true) {
      errno = 0;
      const dirent* entry = readdir(stream.get());
      if (entry == nullptr) break;
      std::string name = entry->d_name;
      if (name == "." || name == ".." || !wanted(name)) continue;
      entries.push_back({std::move(name), kind_of_entry(stream.get(), folder, *entry)});
    }
    if (errno != 0) fail_on_path("read the folder", folder, errno);
    return entries;
  }

  std::optional<EntryKind> stat(const std::string& path) const override {
    struct stat status {};
    if (::stat(path.c_str(), &status) != 0) return std::nullopt;
    return kind_of_mode(status.st_mode);
  }
};

}  // namespace

size_t open_file_limit() {
  rlimit limit{};
  return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur : 1024;
}

const FileSystem& local_file_system() {
  static const auto* const local = new LocalFileSystem;  // workers may outlive static destructors
  return *local;
}

}  // namespace headrace::io
