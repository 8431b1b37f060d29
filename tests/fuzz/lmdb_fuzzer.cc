// LMDB databases, and the messages of Caffe and Caffe2 in them.
#include "io/formats/caffe.h"
#include "io/formats/lmdb.h"
#include "shard_fuzzing.h"

using namespace headrace::io;

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const IndexedShard shard({data, size});
  unless_refused([&] {
    for (const Extent& value : lmdb::scan(shard.source)) {
      unless_refused([&] { caffe::parse_datum(shard.at(value)); });
      unless_refused([&] { caffe::parse_tensors(shard.at(value), 4); });
    }
  });
  return 0;
}
