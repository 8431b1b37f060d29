// RecordIO files, their indexes and their images' headers.
#include <vector>

#include "io/formats/recordio.h"
#include "shard_fuzzing.h"

using namespace headrace::io;

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  IndexedShard shard({data, size});
  const auto read = [&](const std::vector<Extent>& records) {
    for (const Extent& extent : records) {
      const recordio::Record record(shard.source, extent.offset);
      std::vector<char> bytes(shard.at({extent.offset, record.size()}).size());
      record.read(bytes);
      recordio::unpack_image({bytes.data(), bytes.size()});
    }
  };
  unless_refused([&] { read(recordio::scan(shard.source)); });
  unless_refused([&] {
    read(recordio::records_at(recordio::read_index(lines_in(shard.index)), 0, shard.source,
                              shard.warning));
  });
  return 0;
}
