#include "io/datasets/lmdb_set.h"

#include <utility>

#include "io/formats/lmdb.h"
#include "io/fs/path.h"
#include "io/fs/patterns.h"

namespace headrace::io::lmdb {

RecordShards open(std::vector<std::string> paths) {
  paths = expand_patterns(std::move(paths));
  for (std::string& path : paths) {
    if (file_system_of(path).stat(path) == EntryKind::kFolder) path = join_path(path, "data.mdb");
  }
  return {std::move(paths), [](size_t /*shard*/, const ByteSource& file,
                               ParseWarning& /*warning*/) { return scan(file); }};
}

}  // namespace headrace::io::lmdb
