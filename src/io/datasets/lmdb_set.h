// LMDB databases as the shards of a data set.
#pragma once

#include <string>
#include <vector>

#include "io/datasets/shard_set.h"

namespace headrace::io::lmdb {

// Each path is a database's folder, or its data file.
std::shared_ptr<ShardSet> open(std::vector<std::string> paths);

}  // namespace headrace::io::lmdb
