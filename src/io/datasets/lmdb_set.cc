#include "io/datasets/lmdb_set.h"

#include <utility>

#include "io/formats/lmdb.h"
#include "io/fs/path.h"
#include "io/fs/patterns.h"

namespace headrace::io::lmdb {

std::shared_ptr<ShardSet> open(std::vector<std::string> paths) {
  paths = expand_patterns(std::move(paths));
  for (std::string& path : paths) {
    if (file_system_of(path).stat(path) == EntryKind::kFolder) path = join_path(path, "data.mdb");
  }
  const auto list = [](size_t /*shard*/, const ByteSource& file, ParseWarning& /*warning*/) {
    return ShardListing::of(scan(file));
  };
  return std::make_shared<ShardSet>(paths, ShardFormat{.list = list});
}

}  // namespace headrace::io::lmdb
