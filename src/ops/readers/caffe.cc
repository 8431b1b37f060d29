// readers.caffe: images and labels from Caffe's LMDB databases.
#include "io/formats/caffe.h"

#include <string>

#include "io/datasets/lmdb_set.h"
#include "op/op.h"
#include "ops/readers/record_output.h"
#include "ops/readers/record_reader.h"

namespace headrace {
namespace {

struct CaffeReader : RecordReader<ReaderOptions> {
  std::vector<std::string> paths;
  bool has_image, has_label;

  static void describe(Schema<CaffeReader>& s) {
    s.doc(
        "Reads Caffe's LMDB databases. Gives each image's bytes, and its label as an int32 of "
        "shape [1]. What a record lacks is empty.\n\n"
        "An image that is not encoded has the shape (height, width, channels), with its bytes in "
        "the order in which they are stored.");
    s.alias("CaffeReader");
    s.types([](Types& t) {
      if (t.argument<bool>("image_available") == true) t.output(0).dtype = DType::kUint8;
      if (t.argument<bool>("label_available") == true)
        t.outputs().back() = EdgeType::plain(DType::kInt32, 1);
    });
    s.schema().num_outputs = [](const OpSpec& spec) {
      return argument_or(spec, "image_available", true) +
             argument_or(spec, "label_available", true);
    };
    s.required(&CaffeReader::paths, "path", "The folders of the databases, or their data files.");
    s.arg(&CaffeReader::has_image, "image_available", true, "Gives the images.");
    s.arg(&CaffeReader::has_label, "label_available", true, "Gives the labels.");
    s.include<ReaderOptions>(&CaffeReader::options);
    s.picks_data({"path"});
    s.init(&CaffeReader::init);
  }

  void init(const Node& /*node*/) {
    require(has_image || has_label, "`image_available` and `label_available` cannot both be false");
    options.blocks = shards = io::lmdb::open(paths);
  }

  void load(int64_t record, Sample& sample) const {
    read(record, [&](const io::ByteSource& file, io::Extent extent) {
      const auto datum = io::caffe::parse_datum(read_record(sample, 0, file, extent));
      if (has_image) {
        require(!datum.has_floats || !datum.data.empty(),
                "its image is in `float_data`, which is not supported");
        keep_only(sample, 0, datum.data, datum.shape);
      }
      if (has_label) {
        const auto labels = datum.label ? std::span(&*datum.label, 1) : std::span<const int32_t>();
        copy_to_output(sample, has_image ? 1 : 0, labels, DType::kInt32);
      }
    });
    sample.set_source_info(0, name(record));
  }
};

const auto registered = register_op<CaffeReader>("readers__Caffe");

}  // namespace
}  // namespace headrace
