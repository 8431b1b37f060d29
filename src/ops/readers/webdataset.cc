// readers.webdataset: the components of samples in tar archives.
#include "io/datasets/webdataset.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <string>

#include "core/limits.h"
#include "io/datasets/shard_set.h"
#include "io/datasets/webdataset_selection.h"
#include "io/fs/patterns.h"
#include "op/op.h"
#include "ops/readers/packed_options.h"

namespace headrace {
namespace {

namespace webdataset = io::webdataset;
using Strings = std::vector<std::string>;

struct WebDatasetReader {
  PackedOptions options;
  Strings paths, ext;
  std::optional<Strings> index_paths;
  std::optional<std::vector<DType>> given_dtypes;
  std::string if_missing, filter;
  bool is_case_sensitive;

  std::vector<DType> dtypes;
  bool is_indexed = false;
  std::shared_ptr<const webdataset::Selection> selection;
  std::shared_ptr<io::ShardSet> shards;

  static void describe(Schema<WebDatasetReader>& s) {
    s.doc(
        "Reads samples from tar archives, and gives one of their components to each output.\n\n"
        "A file's extension is all that follows the first dot in the last part of its name. "
        "Neighbours whose names differ only in that are the components of one sample. Folders, "
        "links and files whose names begin with a dot are passed over.");
    s.schema().num_outputs = [](const OpSpec& spec) {
      return static_cast<int>(std::get<Strings>(spec.arguments.at("ext")).size());
    };
    s.types([](Types& t) {
      const auto given = t.argument<std::vector<DType>>("dtypes").value_or(std::vector<DType>());
      for (size_t i = 0; i < t.outputs().size(); i++) {
        t.outputs()[i] = EdgeType::plain(i < given.size() ? given[i] : DType::kUint8, 1);
      }
    });
    s.required(&WebDatasetReader::paths, "paths",
               "The archives, which may be compressed with gzip or zstd, or else their manifest.");
    s.required(&WebDatasetReader::ext, "ext",
               "The extension that each output takes. With several, as in \"jpg;png\", it takes "
               "the sample's first component that has any of them.");
    s.arg(&WebDatasetReader::index_paths, "index_paths",
          "An index from `wds2idx` for each archive. Without them the archives are scanned.");
    s.arg(&WebDatasetReader::given_dtypes, "dtypes",
          "The type that each output's bytes are taken as; by default uint8.");
    s.arg(&WebDatasetReader::if_missing, "missing_component_behavior", "",
          "For a sample that lacks a component: \"empty\" or \"\" gives an empty tensor, \"skip\" "
          "leaves the sample out, and \"error\" refuses the archive.");
    s.arg(&WebDatasetReader::is_case_sensitive, "case_sensitive_extensions", true,
          "Tells upper from lower case in extensions.");
    s.arg(
        &WebDatasetReader::filter, "filter", "",
        "Takes only the samples that pass, as in \"json.width >= 256 and json.language == 'en'\". "
        "A name is a component's extension, a dot, and a field of its JSON. DALI has no such "
        "argument.");
    s.include(&WebDatasetReader::options);
    s.picks_data({"paths", "index_paths", "filter"});
    s.init(&WebDatasetReader::init);
  }

  void init(const Node& /*node*/) {
    selection = std::make_shared<webdataset::Selection>(ext, is_case_sensitive, if_missing, filter);
    dtypes = given_dtypes.value_or(std::vector(ext.size(), DType::kUint8));
    require(dtypes.size() == ext.size(), "`dtypes` has {} value(s), but `ext` has {}",
            dtypes.size(), ext.size());
    require(std::all_of(dtypes.begin(), dtypes.end(), is_element_type), "`dtypes` holds NO_TYPE");
    paths = io::expand_patterns(std::move(paths));
    Strings indexes = io::expand_patterns(index_paths.value_or(Strings()));
    is_indexed = !indexes.empty();
    require(!is_indexed || indexes.size() == paths.size(),
            "`index_paths` has {} value(s), but `paths` has {}", indexes.size(), paths.size());
    shards = options.open(paths, selection->format(std::move(indexes)));
  }

  const SamplingOptions& sampling() const { return options.sampling(); }
  int64_t size() const { return shards->size(); }
  uint64_t fingerprint() const { return shards->fingerprint(); }

  std::string source_of(size_t shard, const webdataset::Part& part) const {
    return fmt::format("{}:{}:{}", shards->path(shard), part.data.offset, part.name);
  }

  std::string name(int64_t record) const {
    const auto [shard, index] = shards->locate(record);
    const io::ShardListing* listing = shards->listing(shard);
    for (size_t i = 0; listing != nullptr && i < ext.size(); i++) {
      const webdataset::Part part = selection->part(*listing, index, i);
      if (!part.is_missing()) return source_of(shard, part);
    }
    return fmt::format("{}, sample {}", shards->path(shard), index);
  }

  void load(int64_t number, Sample& sample) const {
    shards->read(number, [&](const io::ShardSet::Record& record) {
      std::vector<webdataset::Component> components;
      if (record.listing.details.empty()) {
        components = webdataset::sample_at(record.content, record.extent());
      }
      for (int i = 0; i < std::ssize(ext); i++) {
        const webdataset::Part part = components.empty()
                                          ? selection->part(record.listing, record.record, i)
                                          : selection->part(components, i);
        if (part.is_missing()) {
          sample.allocate_output(i, {0}, dtypes[i]);
          sample.set_source_info(i, fmt::format("the missing \"{}\" of {}", ext[i], name(number)));
        } else {
          give(sample, i, record.content, part);
          sample.set_source_info(i, source_of(record.shard, part));
        }
      }
    });
  }

  void give(Sample& sample, int output, const io::ByteSource& archive,
            const webdataset::Part& part) const {
    const DType dtype = dtypes[output];
    if (is_indexed) webdataset::check_indexed(archive, part.data, part.extension);
    check_limit(Limit::kRecordBytes, part.data.size, part.name);
    require(part.data.size % size_of(dtype) == 0,
            "\"{}\" has {} bytes, which is not a whole number of {} values", part.name,
            part.data.size, dtype);
    const auto count = static_cast<int64_t>(part.data.size / size_of(dtype));
    const View& bytes = sample.allocate_output(output, {count}, dtype);
    archive.read(part.data.offset, {bytes.as<char>(), part.data.size});
  }
};

const auto registered = register_op<WebDatasetReader>("readers__Webdataset");

}  // namespace
}  // namespace headrace
