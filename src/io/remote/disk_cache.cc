#include "io/remote/disk_cache.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <filesystem>
#include <system_error>
#include <thread>
#include <tuple>
#include <vector>

#include "core/error.h"
#include "core/hash.h"
#include "core/rounding.h"
#include "core/warning.h"
#include "io/formats/checksums.h"
#include "io/fs/byte_source.h"
#include "io/fs/path.h"
#include "io/remote/settings.h"

namespace headrace::io {
namespace {

constexpr uint64_t kCacheParts = 16, kDiskBlock = 4096;
constexpr size_t kEntryNameSize = 32;

// An entry is the bytes, the ETag, and then the total, the ETag's size and a CRC of all before it.
constexpr size_t kEntryFooterSize = 8 + 4 + 4;

class Descriptor {
 public:
  Descriptor(const std::string& path, int flags)
      : number_(open(path.c_str(), flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600)) {}
  ~Descriptor() {
    if (number_ < 0) return;
    flock(number_, LOCK_UN);  // a forked child's copy would keep the lock
    close(number_);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int get() const { return number_; }

 private:
  int number_;
};

void check_call(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

void write_at_start(const Descriptor& file, std::string_view bytes) {
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count = pwrite(file.get(), bytes.data() + done, bytes.size() - done, done);
    check_call(count > 0);
    done += count;
  }
}

uint64_t on_disk(uint64_t size) { return round_up(size, kDiskBlock); }

// A process that is stopped while it has the lock must not hold up the others.
bool lock_soon(const Descriptor& file) {
  for (int tries = 0; tries < 200; tries++) {
    if (flock(file.get(), LOCK_EX | LOCK_NB) == 0) return true;
    check_call(errno == EWOULDBLOCK);
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
  return false;
}

// Removes the oldest entries until at most `most` bytes are left, and returns how many that are.
uint64_t evict(const std::string& part, uint64_t most) {
  std::vector<std::tuple<int64_t, int64_t, uint64_t, std::string>> entries;
  uint64_t used = 0;
  for (const auto& entry : std::filesystem::directory_iterator(part)) {
    struct stat status {};
    if (entry.path().filename().native().size() != kEntryNameSize) continue;
    if (lstat(entry.path().c_str(), &status) != 0) continue;
    const uint64_t size = on_disk(status.st_size);
    entries.emplace_back(status.st_mtim.tv_sec, status.st_mtim.tv_nsec, size, entry.path());
    used += size;
  }
  std::ranges::sort(entries);
  for (const auto& [seconds, nanoseconds, size, path] : entries) {
    if (used <= most) break;
    check_call(unlink(path.c_str()) == 0 || errno == ENOENT);
    used -= size;
  }
  return used;
}

void write_entry(const std::string& path, std::string_view entry, uint64_t room) {
  const std::string part = folder_of(path);
  std::filesystem::create_directories(part);
  std::optional<Descriptor> file;
  {
    const Descriptor counter(part + "used", O_RDWR | O_CREAT);
    check_call(counter.get() >= 0);
    if (!lock_soon(counter)) return;
    const uint64_t size = on_disk(entry.size());
    uint64_t used = 0;
    if (pread(counter.get(), &used, sizeof used, 0) != sizeof used || used > room - size) {
      used = evict(part, (room - size) / 10 * 9);  // more than needed, so that it is seldom
    }
    std::string count;
    append_number(count, used + size);
    write_at_start(counter, count);
    unlink(path.c_str());
    file.emplace(path, O_WRONLY | O_CREAT | O_EXCL);
    check_call(file->get() >= 0 && ftruncate(file->get(), static_cast<off_t>(entry.size())) == 0);
  }
  write_at_start(*file, entry);
}

}  // namespace

std::optional<DiskCache> DiskCache::from_environment() {
  std::string folder = variable({"HEADRACE_CACHE_DIR"});
  if (folder.empty()) return std::nullopt;
  const double limit = number_variable("HEADRACE_CACHE_BYTES").value_or(10e9);
  return DiskCache(std::move(folder), static_cast<uint64_t>(limit));
}

std::string DiskCache::path_of(std::string_view key) const {
  const uint64_t first = hash_text(1, key), second = hash_text(first, key);
  return fmt::format("{}/v1/{:x}/{:016x}{:016x}", folder_, first % kCacheParts, first, second);
}

std::optional<DiskCache::Content> parse_cache_entry(std::string file) {
  if (file.size() < kEntryFooterSize) return std::nullopt;
  const size_t footer = file.size() - kEntryFooterSize;
  const auto etag_size = number_at<uint32_t>(file, footer + 8);
  const std::string_view checked = std::string_view(file).substr(0, footer + 12);
  if (etag_size > footer || number_at<uint32_t>(file, footer + 12) != crc32c(checked)) {
    return std::nullopt;
  }
  DiskCache::Content content{file.substr(footer - etag_size, etag_size),
                             number_at<uint64_t>(file, footer), std::move(file)};
  content.bytes.resize(footer - etag_size);
  if (content.etag.empty() || content.bytes.size() > content.total) return std::nullopt;
  return content;
}

std::optional<DiskCache::Content> DiskCache::load(std::string_view key) const {
  const Descriptor file(path_of(key), O_RDONLY);
  struct stat status {};
  if (file.get() < 0 || fstat(file.get(), &status) != 0) return std::nullopt;
  if (std::cmp_greater(status.st_size, limit_)) return std::nullopt;
  std::string bytes(status.st_size, '\0');
  if (pread(file.get(), bytes.data(), bytes.size(), 0) != status.st_size) return std::nullopt;
  return parse_cache_entry(std::move(bytes));
}

void DiskCache::store(std::string_view key, std::string_view etag, uint64_t total,
                      std::string_view bytes) const {
  const uint64_t room = limit_ / kCacheParts, size = bytes.size() + etag.size() + kEntryFooterSize;
  if (on_disk(size) > room) return;
  std::string entry;
  entry.reserve(size);
  entry.append(bytes).append(etag);
  append_number(entry, total);
  append_number(entry, static_cast<uint32_t>(etag.size()));
  append_number(entry, crc32c(entry));

  const std::string path = path_of(key);
  try {
    write_entry(path, entry, room);
  } catch (const std::system_error& error) {
    unlink(path.c_str());
    if (static std::atomic<bool> has_warned = false; !has_warned.exchange(true)) {
      warn(fmt::format("cannot write to the cache in \"{}\" ({}); reading goes on without it",
                       folder_, error.code().message()));
    }
  }
}

}  // namespace headrace::io
