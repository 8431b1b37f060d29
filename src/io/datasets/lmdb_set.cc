#include "io/datasets/lmdb_set.h"

#include <sys/stat.h>

#include <utility>

#include "io/formats/lmdb.h"
#include "io/fs/path.h"

namespace headrace::io::lmdb {

RecordShards open(std::vector<std::string> paths) {
  for (std::string& path : paths) {
    struct stat status {};
    if (stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode)) {
      path = join_path(path, "data.mdb");
    }
  }
  return {std::move(paths), [](size_t /*shard*/, const ByteSource& file,
                               ParseWarning& /*warning*/) { return scan(file); }};
}

}  // namespace headrace::io::lmdb
