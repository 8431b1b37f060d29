// readers.caffe2: images, labels and further tensors from Caffe2's LMDB databases.
#include <string>

#include "io/datasets/lmdb_set.h"
#include "io/formats/caffe.h"
#include "op/op.h"
#include "ops/readers/record_output.h"
#include "ops/readers/record_reader.h"

namespace headrace {
namespace {

using io::caffe::TensorProto;

enum LabelType { kSingle, kSparse, kDense, kWeightedSparse, kNoLabel };

constexpr int kMaxAdditionalInputs = 1024, kBoxSize = 4;

int64_t count_numbers(const TensorProto& tensor, std::string_view what) {
  require(tensor.dtype != DType::kUint8 && tensor.dtype != DType::kNone,
          "its {} must be float32, int32 or int64", what);
  return tensor.dtype == DType::kFloat32 ? std::ssize(tensor.floats) : std::ssize(tensor.integers);
}

void give_numbers(Sample& sample, int output, const TensorProto& tensor, std::string_view what,
                  std::optional<int64_t> expected = std::nullopt) {
  const int64_t count = count_numbers(tensor, what);
  require(count == expected.value_or(count), "its {} has {} values, and must have {}", what, count,
          expected.value_or(0));
  if (tensor.dtype == DType::kFloat32) {
    copy_to_output(sample, output, tensor.floats, tensor.dtype);
  } else if (tensor.dtype == DType::kInt64) {
    copy_to_output(sample, output, tensor.integers, tensor.dtype);
  } else {
    const std::vector<int32_t> narrow(tensor.integers.begin(), tensor.integers.end());
    copy_to_output(sample, output, narrow, tensor.dtype);
  }
}

// Zeros, but for the listed classes, which get their weight or else 1.
TensorProto to_dense(const TensorProto& classes, const TensorProto* weights, int num_labels) {
  const int64_t count = count_numbers(classes, "label");
  require(weights == nullptr || std::ssize(weights->floats) == count,
          "its label must be followed by a float32 weight for each of its {} classes", count);
  TensorProto dense{.dtype = weights != nullptr ? DType::kFloat32 : classes.dtype};
  const bool is_float = dense.dtype == DType::kFloat32;
  is_float ? dense.floats.resize(num_labels) : dense.integers.resize(num_labels);
  for (int64_t i = 0; i < count; i++) {
    const double label = classes.dtype == DType::kFloat32
                             ? classes.floats[i]
                             : static_cast<double>(classes.integers[i]);
    require(label >= 0 && label < num_labels, "it has the class {}, but `num_labels` is {}", label,
            num_labels);
    if (is_float) {
      dense.floats[static_cast<size_t>(label)] = weights != nullptr ? weights->floats[i] : 1;
    } else {
      dense.integers[static_cast<size_t>(label)] = 1;
    }
  }
  return dense;
}

// The record is in output 0 until this overwrites it.
void give_image(Sample& sample, const TensorProto& image) {
  require(image.dtype == DType::kUint8, "its image must be one string, or bytes");
  if (image.is_string || image.dims.empty()) return keep_only(sample, 0, image.bytes);
  Shape shape(image.dims);
  if (shape.rank() == 2) shape.push_back(1);
  require(checked_bytes(shape, DType::kUint8) == image.bytes.size(), "its image of {} has {} bytes",
          shape, image.bytes.size());
  keep_only(sample, 0, image.bytes, shape);
}

struct Caffe2Reader : RecordReader<ReaderOptions> {
  std::vector<std::string> paths;
  bool has_image, has_box;
  int label_type, num_labels, num_additional;

  static int count_outputs(const OpSpec& spec) {
    const int additional = argument_or(spec, "additional_inputs", 0);
    require(additional >= 0 && additional <= kMaxAdditionalInputs,
            "`additional_inputs` must be from 0 to {}, but is {}", kMaxAdditionalInputs,
            additional);
    return argument_or(spec, "image_available", true) +
           (argument_or<int>(spec, "label_type", kSingle) != kNoLabel) + additional +
           argument_or(spec, "bbox", false);
  }

  static void describe(Schema<Caffe2Reader>& s) {
    s.doc(
        "Reads Caffe2's LMDB databases. A record holds, and the outputs are, in this order: an "
        "image, a label, any additional tensors, and a box. All but the image have one axis, "
        "and the type that they are stored in.");
    s.alias("Caffe2Reader");
    s.types([](Types& t) {
      if (t.argument<bool>("image_available") == true) t.output(0).dtype = DType::kUint8;
    });
    s.schema().num_outputs = count_outputs;
    s.required(&Caffe2Reader::paths, "path", "The folders of the databases, or their data files.");
    s.arg(&Caffe2Reader::has_image, "image_available", true, "Records begin with an image.");
    s.arg(&Caffe2Reader::label_type, "label_type", kSingle,
          "0: one value. 1: a list of classes, given as `num_labels` zeros and ones. "
          "2: `num_labels` values. 3: as 1, with a second tensor of weights in place of the ones. "
          "4: no label.");
    s.arg(&Caffe2Reader::num_labels, "num_labels", 1, "The length of labels of types 1 to 3.");
    s.arg(&Caffe2Reader::num_additional, "additional_inputs", 0,
          "The number of tensors that follow the label.");
    s.arg(&Caffe2Reader::has_box, "bbox", false, "Records end with the four numbers of a box.");
    s.include<ReaderOptions>(&Caffe2Reader::options);
    s.picks_data({"path"});
    s.init(&Caffe2Reader::init);
  }

  void init(const Node& node) {
    require(label_type >= kSingle && label_type <= kNoLabel,
            "`label_type` must be from 0 to 4, but is {}", label_type);
    require(num_labels > 0, "`num_labels` must be positive, but is {}", num_labels);
    require(!node.outputs.empty(), "the arguments leave nothing to read");
    options.blocks = shards = io::lmdb::open(paths);
  }

  void give_label(Sample& sample, int output, const TensorProto* label) const {
    if (label_type == kSingle || label_type == kDense) {
      give_numbers(sample, output, *label, "label", label_type == kSingle ? 1 : num_labels);
    } else {
      const TensorProto* weights = label_type == kWeightedSparse ? label + 1 : nullptr;
      give_numbers(sample, output, to_dense(*label, weights, num_labels), "label");
    }
  }

  void load(int64_t record, Sample& sample) const {
    const size_t needed = sample.node().outputs.size() + (label_type == kWeightedSparse);
    read(record, [&](const io::ByteSource& file, io::Extent extent) {
      const auto tensors = io::caffe::parse_tensors(read_record(sample, 0, file, extent), needed);
      require(tensors.size() == needed, "it has {} tensor(s), but the arguments call for {}",
              tensors.size(), needed);
      int output = 0;
      const TensorProto* next = tensors.data();
      if (has_image) {
        give_image(sample, *next++);
        output++;
      }
      if (label_type != kNoLabel) {
        give_label(sample, output++, next);
        next += label_type == kWeightedSparse ? 2 : 1;
      }
      for (int i = 0; i < num_additional; i++) {
        give_numbers(sample, output++, *next++, "additional tensor");
      }
      if (has_box) give_numbers(sample, output, *next, "box", kBoxSize);
    });
    sample.set_source_info(0, name(record));
  }
};

const auto registered = register_op<Caffe2Reader>("readers__Caffe2");

}  // namespace
}  // namespace headrace
