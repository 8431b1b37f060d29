// TFRecord files, their indexes and their Example messages.
#include <string>
#include <vector>

#include "io/formats/tf_example.h"
#include "io/formats/tfrecord.h"
#include "shard_fuzzing.h"

using namespace headrace::io;

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  static const std::vector<std::string> names = {"s", "i", "f"};
  IndexedShard shard({data, size});
  const auto read = [&](const std::vector<Extent>& records) {
    for (const Extent& record : records)
      find_features(tfrecord::payload_of(shard.at(record)), names);
  };
  unless_refused([&] { read(tfrecord::scan(shard.source)); });
  unless_refused(
      [&] { read(tfrecord::read_index(lines_in(shard.index), shard.source, shard.warning)); });
  return 0;
}
