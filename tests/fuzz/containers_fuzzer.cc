// Compressed streams, zip archives and manifests are refused, or give what can be read.
#include <cstdlib>
#include <string>

#include "io/datasets/manifest.h"
#include "io/formats/compression.h"
#include "io/formats/zip.h"
#include "shard_fuzzing.h"

using namespace headrace::io;

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  setenv("HEADRACE_MAX_RECORD_BYTES", "20000000", 1);
  const MemorySource file({data, size});
  unless_refused([&] {
    const auto content = decompress(file, compression_of({data, size}));
    if (head_of(*content, content->size()).size() != content->size()) std::abort();
  });
  unless_refused([&] {
    for (const zip::Member& member : zip::list(file)) {
      if (zip::extract(file, member).size() != member.size) std::abort();
    }
  });
  unless_refused([&] { zip::extract_array(file, std::nullopt); });
  unless_refused([&] { read_manifest(file); });

  // Checksums would stop nearly every input, so these wrap it in right ones.
  unless_refused([&] {
    const Manifest manifest{"webdataset",
                            {{"a", 1 << 20, 0, {{"jpg", 2}, {std::string(data, size), 1}}}}};
    const std::string encoded = encode_manifest(manifest, {std::string(data, size)});
    const MemorySource source(encoded);
    for (const auto& [extent, kind] :
         read_manifest_table(source, read_manifest(source).shards.at(0))) {
      if (kind > 1 || !extent.lies_within(1 << 20)) std::abort();
    }
  });
  return 0;
}
