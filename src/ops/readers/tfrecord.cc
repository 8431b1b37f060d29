// readers.tfrecord: features of the Example messages in TFRecord files.
#include "io/formats/tfrecord.h"

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "io/formats/tf_example.h"
#include "io/formats/tf_feature.h"
#include "io/fs/patterns.h"
#include "op/op.h"
#include "op/string_list.h"
#include "ops/readers/packed_options.h"
#include "ops/readers/record_output.h"
#include "ops/readers/record_reader.h"

namespace headrace {
namespace {

using io::Feature;
using Strings = std::vector<std::string>;

bool is_string(const Feature& feature) {
  return std::holds_alternative<std::string>(feature.default_value);
}

// Of `shape[0]` strings, or of any number if that is -1.
bool is_string_list(const Feature& feature) {
  return is_string(feature) && feature.is_fixed && feature.shape.size() == 1 &&
         (feature.shape[0] > 1 || feature.shape[0] == -1);
}

EdgeType type_of(const Feature& feature) {
  if (is_string_list(feature)) return EdgeType::plain(DType::kUint8, 2);
  if (is_string(feature)) return EdgeType::bytes();
  const bool is_float = std::holds_alternative<float>(feature.default_value);
  return EdgeType::plain(is_float ? DType::kFloat32 : DType::kInt64,
                         static_cast<int>(feature.shape.size()) + (feature.is_fixed ? 0 : 1));
}

Feature checked(Feature feature) {
  if (is_string_list(feature) && feature.shape[0] < 0) return feature;
  const Shape shape(feature.shape);
  check_limit(Limit::kRecordBytes, checked_bytes(shape, DType::kInt64), "its shape");
  require(!is_string(feature) || is_string_list(feature) || shape.volume() == 1,
          "a string feature gives one string or a list, so it cannot have the shape {}", shape);
  require(feature.is_fixed || shape.volume() > 0, "its partial shape {} holds nothing", shape);
  return feature;
}

template <class T>
std::span<const T> values_of(const io::ExampleFeature& found, const Feature& feature) {
  if (std::holds_alternative<std::monostate>(found)) return {};
  const auto* values = std::get_if<std::vector<T>>(&found);
  if (values == nullptr) {
    fail("it is declared as {}, but stored as {}", feature.type_name(),
         std::array{"", "string", "float32", "int64"}[found.index()]);
  }
  return *values;
}

template <class T>
void give_numbers(Sample& sample, int output, const io::ExampleFeature& found,
                  const Feature& feature, DType dtype) {
  const std::span<const T> values = values_of<T>(found, feature);
  const int64_t count = std::ssize(values);
  Shape shape(feature.shape);
  require(feature.is_fixed ? count <= shape.volume() : count % shape.volume() == 0,
          "its {} values do not fit the {} {}", count, feature.is_fixed ? "shape" : "partial shape",
          shape);
  if (!feature.is_fixed) {
    shape = {count / shape.volume()};
    for (const int64_t extent : feature.shape) shape.push_back(extent);
  }
  T* data = sample.allocate_output(output, shape, dtype).as<T>();
  std::fill(std::copy(values.begin(), values.end(), data), data + shape.volume(),
            std::get<T>(feature.default_value));
}

void give_string(Sample& sample, int output, const io::ExampleFeature& found,
                 const Feature& feature, bool holds_record) {
  const auto values = values_of<std::string_view>(found, feature);
  require(values.size() <= 1,
          "it holds {} strings; read those with FixedLenFeature([-1], tfrecord.string, \"\")",
          values.size());
  if (holds_record && !values.empty()) return keep_only(sample, output, values[0]);
  const std::string_view fallback =
      feature.is_fixed ? std::get<std::string>(feature.default_value) : std::string_view();
  copy_to_output(sample, output, values.empty() ? fallback : values[0], DType::kUint8);
}

void give_string_list(Sample& sample, int output, const io::ExampleFeature& found,
                      const Feature& feature) {
  const auto stored = values_of<std::string_view>(found, feature);
  std::vector<std::string_view> values(stored.begin(), stored.end());
  if (const int64_t count = feature.shape[0]; count > 0) {
    require(std::ssize(values) <= count, "its {} strings do not fit the shape {}", values.size(),
            count);
    values.resize(count, std::get<std::string>(feature.default_value));
  }
  // Keeps the old output alive, since the strings may lie in it.
  const Tensor record = sample.output(output);
  give_strings(sample, output, values);
}

void give(Sample& sample, int output, const io::ExampleFeature& found, const Feature& feature,
          bool holds_record) {
  if (is_string_list(feature)) {
    give_string_list(sample, output, found, feature);
  } else if (is_string(feature)) {
    give_string(sample, output, found, feature, holds_record);
  } else if (std::holds_alternative<float>(feature.default_value)) {
    give_numbers<float>(sample, output, found, feature, DType::kFloat32);
  } else {
    give_numbers<int64_t>(sample, output, found, feature, DType::kInt64);
  }
}

template <class Work>
void blaming_feature(const std::string& name, const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    fail(error.kind(), "feature \"{}\": {}", name, error.what());
  }
}

void infer_feature_types(Types& types) {
  const Strings names = types.argument<Strings>("feature_names").value_or(Strings());
  const Strings texts = types.argument<Strings>("features").value_or(Strings());
  for (size_t i = 0; i < std::min(names.size(), texts.size()); i++) {
    blaming_feature(names[i], [&] { types.outputs()[i] = type_of(Feature::from_text(texts[i])); });
  }
}

struct TfRecordReader : RecordReader<PackedOptions> {
  Strings paths, names, feature_texts;
  std::optional<Strings> index_paths;

  std::vector<Feature> features;

  // The output that records are read into: that of the largest string, as last seen.
  std::unique_ptr<std::atomic<int>> record_holder = std::make_unique<std::atomic<int>>(0);

  static void describe(Schema<TfRecordReader>& s) {
    s.doc(
        "Reads TensorFlow's Example messages from TFRecord files, and gives a dict with a node for "
        "each of `features`. A string comes as its bytes, in uint8. With a shape of [n], or [-1] "
        "for any number, strings come as rows that are padded with zeros.\n\n"
        "Values that a FixedLenFeature lacks are its default; an absent VarLenFeature is empty.");
    s.alias("TFRecordReader");
    s.alias("readers___TFRecord");
    s.schema().saved_name = "readers___TFRecord";
    s.alias("_TFRecordReader");
    s.schema().num_outputs = [](const OpSpec& spec) {
      return static_cast<int>(std::get<Strings>(spec.arguments.at("features")).size());
    };
    s.types(infer_feature_types);
    s.required(&TfRecordReader::paths, "path",
               "The files, which may be compressed with gzip or zlib, or else their manifest.");
    s.arg(&TfRecordReader::index_paths, "index_path",
          "An index from `tfrecord2idx` for each file. Without them the files are scanned.");
    s.required(&TfRecordReader::feature_texts, "features",
               "A `tfrecord.FixedLenFeature` or `tfrecord.VarLenFeature` for each name to read.")
        .saved.type = "TFRecord";
    s.required(&TfRecordReader::names, "feature_names", "The keys of `features`.");
    s.hint("use_o_direct", false, "Unused: reads go through the system's cache.");
    s.include<PackedOptions>(&TfRecordReader::options);
    s.picks_data({"path", "index_path"});
    s.init(&TfRecordReader::init);
  }

  void init(const Node& /*node*/) {
    require(!names.empty() && names.size() == feature_texts.size(),
            "`features` must have at least one entry, and a name for each");
    for (int i = 0; i < std::ssize(names); i++) {
      blaming_feature(names[i],
                      [&] { features.push_back(checked(Feature::from_text(feature_texts[i]))); });
    }

    paths = io::expand_patterns(std::move(paths));
    const Strings indexes = io::expand_patterns(index_paths.value_or(Strings()));
    require(indexes.empty() || indexes.size() == paths.size(),
            "`index_path` has {} value(s), but `path` has {}", indexes.size(), paths.size());
    const auto list = [indexes](size_t shard, const io::ByteSource& file,
                                io::ParseWarning& warning) {
      return io::ShardListing::of(
          indexes.empty() ? io::tfrecord::scan(file)
                          : io::tfrecord::read_index(io::lines_of(indexes[shard]), file, warning));
    };
    shards =
        options.open(paths, {"tfrecord", list, indexes.empty() ? std::optional("") : std::nullopt});
  }

  void load(int64_t record, Sample& sample) const {
    std::vector<int> missing;
    const std::string source = read(record, [&](const io::ByteSource& file, io::Extent extent) {
      const int holder = record_holder->load(std::memory_order_relaxed);
      const std::string_view bytes = read_record(sample, holder, file, extent);
      const auto found = io::find_features(io::tfrecord::payload_of(bytes), names);
      for (int i = 0; i < std::ssize(names); i++) {
        if (is_string(features[i]) && std::holds_alternative<std::monostate>(found[i]))
          missing.push_back(i);
      }
      for (size_t step = 1; step <= names.size(); step++) {
        const int i = (holder + step) % names.size();  // the holder comes last
        blaming_feature(names[i], [&] { give(sample, i, found[i], features[i], i == holder); });
        const bool is_bulk = is_string(features[i]) && sample.output(i).bytes() > bytes.size() / 2;
        if (is_bulk && i != holder) record_holder->store(i, std::memory_order_relaxed);
      }
    });
    sample.set_source_info(0, source);
    for (int i = 1; i < std::ssize(names); i++)
      sample.output(i).source_info = sample.output(0).source_info;
    // Or a decoder would only say that its file is empty.
    for (const int i : missing) {
      if (sample.output(i).bytes() > 0) continue;
      sample.set_source_info(i, fmt::format("the missing feature \"{}\" of {}", names[i], source));
    }
  }
};

const auto registered = register_op<TfRecordReader>("readers__TFRecord");

}  // namespace
}  // namespace headrace
