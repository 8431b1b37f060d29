#include "io/datasets/shard_files.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/hash.h"
#include "core/secrets.h"
#include "io/fs/about_file.h"

namespace headrace::io {
namespace {

constexpr size_t kMaxOpenShards = 64;  // of one reader

// All readers together keep open a quarter of what the process may have.
std::atomic<size_t> shards_open = 0;

std::shared_ptr<const File> open_counted(const std::string& path) {
  std::unique_ptr<const File> file = file_system_of(path).open_for_ranges(path);
  if (file->is_remote()) return file;
  shards_open++;
  return {file.release(), [](const File* closed) {
            delete closed;
            shards_open--;
          }};
}

}  // namespace

ShardFiles::ShardFiles(std::vector<std::string> paths)
    : shards_(paths.size()), slots_(std::min(paths.size(), kMaxOpenShards)) {
  require(!paths.empty(), "the list of files to read is empty");
  for (size_t i = 0; i < paths.size(); i++) {
    shards_[i].shown = without_secrets(paths[i]);
    shards_[i].path = std::move(paths[i]);
  }
}

bool ShardFiles::has_remote() const {
  return std::ranges::any_of(shards_,
                             [](const Shard& shard) { return storage_of(shard.path).is_remote(); });
}

uint64_t ShardFiles::add_to_fingerprint(uint64_t so_far, size_t shard, uint64_t content) const {
  const std::string_view name = std::string_view(path(shard)).substr(path(shard).rfind('/') + 1);
  return mix_seed(hash_text(so_far, name), content);
}

std::shared_ptr<const File> ShardFiles::open_anew(size_t number) const {
  Shard& shard = shards_[number];
  std::shared_ptr<const File> file = open_counted(shard.path);
  if (shard.is_seen) return file;
  if (shard.expected_size.value_or(file->size()) != file->size()) {
    fail(ErrorKind::kIo,
         "\"{}\" has {} bytes, but its manifest says {}; run `headrace index` again", shard.shown,
         file->size(), shard.expected_size.value_or(0));
  }
  const FileStatus status = file->status();
  const std::lock_guard lock(slots_[number % slots_.size()].mutex);
  if (!shard.is_seen) {
    shard.seen_as = status;
    if (file->is_remote()) shard.remote = file;
    shard.is_seen = true;
  }
  return shard.remote ? shard.remote : file;
}

std::shared_ptr<const File> ShardFiles::open(size_t shard) const {
  if (shards_[shard].is_seen && shards_[shard].remote) return shards_[shard].remote;
  Slot& slot = slots_[shard % slots_.size()];
  if (const std::lock_guard lock(slot.mutex); slot.file && slot.shard == shard) return slot.file;

  // Opening and closing may wait for a server, so neither happens under the lock.
  std::shared_ptr<const File> file = open_anew(shard);
  std::shared_ptr<const File> evicted;
  const std::lock_guard lock(slot.mutex);
  if (file->is_remote() || (!slot.file && shards_open > open_file_limit() / 4)) return file;
  slot.shard = shard;
  evicted = std::exchange(slot.file, file);
  return file;
}

void ShardFiles::check_unchanged(size_t shard, const File& file) const {
  const FileStatus &before = shards_[shard].seen_as, now = file.status();
  const char* change = before.has_name && !now.has_name  ? "was deleted or replaced"
                       : now.size < before.size          ? "has shrunk"
                       : now.size > before.size          ? "has grown"
                       : now.modified != before.modified ? "was rewritten"
                                                         : nullptr;
  if (change != nullptr) {
    fail(ErrorKind::kIo, "\"{}\" {} since the pipeline was built", path(shard), change);
  }
}

void ShardFiles::list(size_t shard, const Use& use) const {
  const std::shared_ptr<const File> file = open_anew(shard);
  about_file(path(shard), [&] { use(*file); });
}

void ShardFiles::read(size_t shard, const Use& use) const {
  const std::shared_ptr<const File> file = open(shard);
  // Checked afterwards, so that a change in the middle of the read is seen too.
  try {
    about_file(path(shard), [&] { use(*file); });
  } catch (const Error&) {
    check_unchanged(shard, *file);
    throw;
  }
  check_unchanged(shard, *file);
}

}  // namespace headrace::io
