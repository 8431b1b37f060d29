// readers.mxnet: images and labels from RecordIO files.
#include <algorithm>
#include <optional>
#include <string>

#include "io/formats/recordio.h"
#include "io/fs/patterns.h"
#include "op/op.h"
#include "ops/readers/packed_options.h"
#include "ops/readers/record_output.h"
#include "ops/readers/record_reader.h"

namespace headrace {
namespace {

namespace recordio = io::recordio;
using Strings = std::vector<std::string>;

// One index for several files counts its offsets as if they were joined.
auto list_by_one_index(const Strings& paths, const std::string& index) {
  std::vector<uint64_t> starts{0};
  for (const std::string& path : paths) {
    starts.push_back(starts.back() + io::file_system_of(path).open_for_ranges(path)->size());
  }
  starts.pop_back();
  return [starts, offsets = recordio::read_index(io::lines_of(index))](
             size_t shard, const io::ByteSource& file, io::ParseWarning& warning) {
    const auto first_of = [&](size_t i) {
      return i < starts.size() ? std::ranges::lower_bound(offsets, starts[i]) : offsets.end();
    };
    return io::ShardListing::of(
        recordio::records_at({first_of(shard), first_of(shard + 1)}, starts[shard], file, warning));
  };
}

struct MxNetReader : RecordReader<PackedOptions> {
  Strings paths;
  std::optional<Strings> index_paths;

  static void describe(Schema<MxNetReader>& s) {
    s.doc("Reads MXNet's RecordIO files. Gives each image's bytes, and its labels as float32.");
    s.alias("MXNetReader");
    s.outputs(2);
    s.types([](Types& t) {
      t.output(0) = EdgeType::bytes();
      t.output(1) = EdgeType::plain(DType::kFloat32, 1);
    });
    s.required(&MxNetReader::paths, "path", "The .rec files, or their manifest.");
    s.arg(&MxNetReader::index_paths, "index_path",
          "An .idx file for each of them, or one whose offsets run through them all. Without "
          "any, the files are scanned.");
    s.include<PackedOptions>(&MxNetReader::options);
    s.picks_data({"path", "index_path"});
    s.init(&MxNetReader::init);
  }

  void init(const Node& /*node*/) {
    paths = io::expand_patterns(std::move(paths));
    shards = options.open(paths, format());
  }

  io::ShardFormat format() const {
    const Strings indexes = io::expand_patterns(index_paths.value_or(Strings()));
    if (indexes.size() == 1 && paths.size() > 1) {
      return {"mxnet", list_by_one_index(paths, indexes[0]), std::nullopt};
    }
    require(indexes.empty() || indexes.size() == paths.size(),
            "`index_path` has {} values, and must have one or as many as `path`, which has {}",
            indexes.size(), paths.size());
    const auto list = [indexes](size_t shard, const io::ByteSource& file,
                                io::ParseWarning& warning) {
      if (indexes.empty()) return io::ShardListing::of(recordio::scan(file));
      const auto offsets = recordio::read_index(io::lines_of(indexes[shard]));
      return io::ShardListing::of(recordio::records_at(offsets, 0, file, warning));
    };
    return {"mxnet", list, indexes.empty() ? std::optional("") : std::nullopt};
  }

  void load(int64_t record, Sample& sample) const {
    std::string source = read(record, [&](const io::ByteSource& file, io::Extent extent) {
      const recordio::Record parts(file, extent.offset);
      const std::span<char> bytes = allocate_record(sample, 0, parts.size());
      parts.read(bytes);
      const auto [labels, image] = recordio::unpack_image({bytes.data(), bytes.size()});
      keep_only(sample, 0, image);
      copy_to_output(sample, 1, labels, DType::kFloat32);
    });
    sample.set_source_info(0, std::move(source));
  }
};

const auto registered = register_op<MxNetReader>("readers__MXNet");

}  // namespace
}  // namespace headrace
