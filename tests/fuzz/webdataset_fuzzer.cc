// Tar archives and their indexes.
#include "io/datasets/webdataset.h"
#include "shard_fuzzing.h"

using namespace headrace::io;

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  IndexedShard shard({data, size});
  const auto check = [&](std::span<const webdataset::Component> sample) {
    for (const webdataset::Component& component : sample) shard.at(component.data);
  };
  unless_refused([&] { webdataset::scan(shard.source, shard.warning, check); });
  unless_refused([&] { webdataset::make_index(shard.source, shard.warning); });
  unless_refused(
      [&] { webdataset::read_index(lines_in(shard.index), shard.source, shard.warning, check); });
  return 0;
}
