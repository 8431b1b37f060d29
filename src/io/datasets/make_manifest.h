// The work of `headrace index`.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace headrace::io {

struct NewManifest {
  std::string content;
  int64_t samples = 0;
};

// Scans the shards, which the manifest then knows by `names`. `filter` is as readers.webdataset's.
NewManifest make_manifest(std::vector<std::string> paths, const std::vector<std::string>& names,
                          const std::string& filter);

}  // namespace headrace::io
