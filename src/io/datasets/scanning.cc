#include "io/datasets/scanning.h"

#include <mutex>
#include <vector>

#include "core/progress_bar.h"
#include "core/throttle.h"
#include "core/warning.h"
#include "io/formats/recordio.h"
#include "io/formats/tar.h"
#include "io/formats/tfrecord.h"
#include "io/fs/in_parallel.h"
#include "io/remote/per_process.h"

namespace headrace::io {
namespace {

// Scanning mostly waits for storage, so these do not follow the number of cores.
constexpr size_t kLocalScans = 16, kRemoteScans = 32;

constexpr int kMaxWarnings = 3;

// Files above this size are decompressed only a few at a time.
constexpr size_t kLargeShard = 32 << 20;

struct LargeShards : Throttle {
  LargeShards() : Throttle(4) {}
};

void warn_of(const std::vector<ParseWarning>& warnings, const ShardFiles& files) {
  int count = 0;
  for (size_t i = 0; i < files.size(); i++) {
    if (warnings[i].text().empty() || ++count > kMaxWarnings) continue;
    warn(fmt::format("\"{}\": {}", files.path(i), warnings[i].text()));
  }
  if (count > kMaxWarnings) warn(fmt::format("{} more shard(s) are odd", count - kMaxWarnings));
}

}  // namespace

void scan_shards(const ShardFiles& files,
                 const std::function<void(size_t, const File&, ParseWarning&)>& scan) {
  std::vector<ParseWarning> warnings(files.size());
  ProgressBar progress("Scanning shards", files.size());
  const size_t threads = files.has_remote() ? kRemoteScans : kLocalScans;
  for_each_in_parallel(files.size(), threads, [&](size_t shard) {
    files.list(shard, [&](const File& file) { scan(shard, file, warnings[shard]); });
    progress.advance();
  });
  warn_of(warnings, files);
}

Compression compression_of_shard(const ByteSource& file) {
  const std::string head = head_of(file, kTarBlock);
  const bool is_plain =
      begins_tar(head) || tfrecord::begins_file(head, file.size()) || recordio::begins_file(head);
  return is_plain ? Compression::kNone : compression_of(head);
}

void with_content(const ByteSource& file, Compression compression,
                  const std::function<void(const ByteSource&)>& use) {
  if (compression == Compression::kNone) return use(file);
  std::unique_lock<Throttle> turn(per_process<LargeShards>(), std::defer_lock);
  if (file.size() > kLargeShard) turn.lock();
  use(*decompress(file, compression));
}

}  // namespace headrace::io
