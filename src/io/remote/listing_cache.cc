#include "io/remote/listing_cache.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <thread>

#include "core/hash.h"
#include "core/os.h"
#include "io/fs/read_group.h"
#include "io/remote/settings.h"

namespace headrace::io {
namespace {

constexpr uint64_t kListingBytes = uint64_t{4} << 30;
constexpr std::chrono::milliseconds kWorthKeeping{250};

// Another process may have been stopped in the middle of its scan.
constexpr std::chrono::minutes kLongestTurn{2};

// Empty if the user has no home.
std::string listings_folder() {
  if (const std::string own = variable({"HEADRACE_CACHE_DIR"}); !own.empty()) {
    return own + "/listings";
  }
  const std::string home = variable({"HOME"});
  const std::string caches = variable({"XDG_CACHE_HOME"}, home.empty() ? "" : home + "/.cache");
  return caches.empty() ? "" : caches + "/headrace/listings";
}

// The byte of the lock file that stands for the key.
int64_t byte_for(std::string_view key) { return static_cast<int64_t>(hash_text(0, key) >> 34); }

}  // namespace

CachedListing::CachedListing(const File& file, std::string_view variant, bool is_slow)
    : is_slow_(is_slow) {
  const std::string folder = listings_folder(), version = file.version();
  if (folder.empty() || version.empty()) return;
  cache_.emplace(folder, kListingBytes);
  key_ = fmt::format("1 {}\n{}", version, variant);  // count up when the fields change
  if (is_slow) take_turn(folder);
}

CachedListing::~CachedListing() {
  if (lock_ < 0) return;
  os::unlock_byte(lock_, byte_for(key_));  // a forked child's copy would keep it
  close(lock_);
}

void CachedListing::take_turn(const std::string& folder) {
  std::error_code unused;  // storing will tell
  std::filesystem::create_directories(folder, unused);
  lock_ = open((folder + "/scans").c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
  try {
    while (!os::try_lock_byte(lock_, byte_for(key_)) && errno == EAGAIN &&
           std::chrono::steady_clock::now() - start_ < kLongestTurn) {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      ReadGroup::throw_if_ended();
    }
  } catch (const Error&) {
    close(lock_);
    throw;
  }
}

// Each field is its size, in 64 bits, and its bytes.
std::optional<std::vector<std::string>> CachedListing::load() const {
  const std::optional<DiskCache::Content> entry = cache_ ? cache_->load(key_) : std::nullopt;
  if (!entry) return std::nullopt;
  std::vector<std::string> fields;
  for (std::string_view rest = entry->bytes; rest.size() >= sizeof(uint64_t);) {
    fields.emplace_back(rest.substr(sizeof(uint64_t), number_at<uint64_t>(rest, 0)));
    rest.remove_prefix(sizeof(uint64_t) + fields.back().size());
  }
  return fields;
}

void CachedListing::store(const std::vector<std::string_view>& fields) const {
  if (!cache_ || (!is_slow_ && std::chrono::steady_clock::now() - start_ < kWorthKeeping)) return;
  std::string bytes;
  for (const std::string_view field : fields) {
    const uint64_t size = field.size();
    bytes.append(reinterpret_cast<const char*>(&size), sizeof size).append(field);
  }
  cache_->store(key_, "listing", bytes.size(), bytes);
}

}  // namespace headrace::io
