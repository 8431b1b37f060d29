#include "io/datasets/shard_set.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "core/error.h"
#include "core/hash.h"
#include "core/secrets.h"
#include "core/warning.h"
#include "io/fs/about_file.h"
#include "io/fs/in_parallel.h"

namespace headrace::io {
namespace {

constexpr size_t kMaxOpenShards = 64;  // of one reader

// All readers together keep open a quarter of what the process may have.
std::atomic<size_t> shards_open = 0;

std::shared_ptr<const File> open_counted(const std::string& path) {
  const File* file = open_file(path).release();
  shards_open++;
  return {file, [](const File* closed) {
            delete closed;
            shards_open--;
          }};
}

// Listing mostly waits for storage, so this does not follow the number of cores.
constexpr size_t kListingThreads = 16;

constexpr int kMaxWarnings = 3;

void warn_of(const std::vector<ParseWarning>& warnings, const std::vector<std::string>& paths) {
  int count = 0;
  for (size_t i = 0; i < paths.size(); i++) {
    if (warnings[i].text().empty() || ++count > kMaxWarnings) continue;
    warn(fmt::format("\"{}\": {}", paths[i], warnings[i].text()));
  }
  if (count > kMaxWarnings) warn(fmt::format("{} more shard(s) are odd", count - kMaxWarnings));
}

}  // namespace

ShardSet::ShardSet(std::vector<std::string> paths, const List& list)
    : paths_(std::move(paths)),
      listed_as_(paths_.size()),
      remote_(paths_.size()),
      slots_(std::min(paths_.size(), kMaxOpenShards)) {
  require(!paths_.empty(), "the list of files to read is empty");
  std::vector<Summary> summaries(paths_.size());
  std::vector<ParseWarning> warnings(paths_.size());
  for_each_in_parallel(paths_.size(), kListingThreads, [&](size_t shard) {
    auto file = file_system_of(paths_[shard]).open_for_ranges(paths_[shard]);
    listed_as_[shard] = file->status();
    about_file(paths_[shard], [&] { summaries[shard] = list(shard, *file, warnings[shard]); });
    if (!file->is_remote()) return;
    remote_[shard] = std::move(file);
    paths_[shard] = without_secrets(paths_[shard]);
  });
  warn_of(warnings, paths_);

  int64_t records = 0;
  for (size_t shard = 0; shard < paths_.size(); shard++) {
    ends_.push_back(records += summaries[shard].records);
    const std::string_view name = std::string_view(path(shard)).substr(path(shard).rfind('/') + 1);
    fingerprint_ = mix_seed(hash_text(fingerprint_, name), summaries[shard].fingerprint);
  }
  require(records > 0, "there are no samples in \"{}\"{}", paths_[0],
          paths_.size() > 1 ? " or in the other files" : "");
}

ShardSet::Position ShardSet::locate(int64_t record) const {
  const size_t shard = std::upper_bound(ends_.begin(), ends_.end(), record) - ends_.begin();
  return {shard, record - (shard > 0 ? ends_[shard - 1] : 0)};
}

std::shared_ptr<const File> ShardSet::open(size_t shard) const {
  if (remote_[shard]) return remote_[shard];
  Slot& slot = slots_[shard % slots_.size()];
  if (const std::lock_guard lock(slot.mutex); slot.file && slot.shard == shard) return slot.file;

  // Opening and closing may wait for a server, so neither happens under the lock.
  std::shared_ptr<const File> file = open_counted(paths_[shard]);
  std::shared_ptr<const File> evicted;
  const std::lock_guard lock(slot.mutex);
  if (!slot.file && shards_open > open_file_limit() / 4) return file;
  slot.shard = shard;
  evicted = std::exchange(slot.file, file);
  return file;
}

void ShardSet::check_unchanged(size_t shard, const File& file) const {
  const FileStatus &before = listed_as_[shard], now = file.status();
  const char* change = before.has_name && !now.has_name  ? "was deleted or replaced"
                       : now.size < before.size          ? "has shrunk"
                       : now.size > before.size          ? "has grown"
                       : now.modified != before.modified ? "was rewritten"
                                                         : nullptr;
  if (change != nullptr) {
    fail(ErrorKind::kIo, "\"{}\" {} since the pipeline was built", paths_[shard], change);
  }
}

void ShardSet::read(size_t shard, const std::function<void(const ByteSource&)>& use) const {
  const std::shared_ptr<const File> file = open(shard);
  // Checked afterwards, so that a change in the middle of the read is seen too.
  try {
    about_file(paths_[shard], [&] { use(*file); });
  } catch (const Error&) {
    check_unchanged(shard, *file);
    throw;
  }
  check_unchanged(shard, *file);
}

RecordShards::RecordShards(std::vector<std::string> paths, const List& list)
    : records_(paths.size()),
      shards_(std::move(paths), [&](size_t shard, const ByteSource& bytes, ParseWarning& warning) {
        std::vector<Extent>& records = records_[shard] = list(shard, bytes, warning);
        records.shrink_to_fit();
        ShardSet::Summary summary{std::ssize(records)};
        for (const Extent& record : records) {
          summary.fingerprint = mix_seed(summary.fingerprint, record.size);
        }
        return summary;
      }) {}

std::string RecordShards::name(int64_t record) const {
  const auto [shard, index] = shards_.locate(record);
  return fmt::format("{} at index {}", shards_.path(shard), records_[shard][index].offset);
}

void RecordShards::read(int64_t record,
                        const std::function<void(const ByteSource&, Extent)>& use) const {
  const ShardSet::Position position = shards_.locate(record);
  const Extent extent = records_[position.shard][position.record];
  shards_.read(position.shard, [&](const ByteSource& bytes) {
    try {
      use(Prefetched(bytes, extent), extent);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kFailure) throw;
      fail("the record at byte {}: {}", extent.offset, error.what());
    }
  });
}

}  // namespace headrace::io
