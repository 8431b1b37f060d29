// readers.file: whole files with labels, from class folders, a list file or a Python list.
#include "io/fs/path.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "core/convert.h"
#include "core/hash.h"
#include "io/datasets/class_folders.h"
#include "io/datasets/file_list.h"
#include "io/datasets/label_table.h"
#include "io/fs/patterns.h"
#include "op/op.h"
#include "ops/readers/list_options.h"
#include "ops/readers/whole_file.h"

namespace headrace {
namespace {

using Strings = std::vector<std::string>;

// Each with its index as its label.
io::LabelledFiles numbered(const Strings& names) {
  require(!names.empty(), "`files` is empty");
  io::LabelledFiles entries;
  for (int i = 0; i < std::ssize(names); i++) {
    try {
      entries.add(names[i], i);
    } catch (const Error& error) {
      fail(error.kind(), "`files[{}]`: {}", i, error.what());
    }
  }
  return entries;
}

// What the default filters leave out, although it is probably meant as a sample.
io::NameFilter other_media() {
  return {{"*.gif", "*.avif", "*.heic", "*.heif", "*.jxl", "*.jfif", "*.jpe", "*.j2k", "*.mp3",
           "*.opus", "*.oga", "*.m4a", "*.aac", "*.aif", "*.aiff"},
          false};
}

template <class Value>
void write_label(const Value* values, const View& out) {
  visit_dtype(out.dtype, [&]<class T>(T) {
    std::transform(values, values + out.shape.volume(), out.as<T>(), convert<T, Value>);
  });
}

struct FileReader {
  ListOptions options;
  std::optional<std::string> file_root, file_list;
  std::optional<Strings> files;
  std::optional<std::vector<int64_t>> labels, label_shape;
  std::optional<std::vector<float>> float_labels, plain_float_labels;
  std::optional<DType> label_dtype;
  std::optional<Strings> columns;
  Strings file_filters, dir_filters;
  bool case_sensitive_filter, recursive;

  std::string root;
  DType dtype = DType::kInt32;
  io::LabelledFiles entries;
  std::optional<io::LabelRows> rows;  // if set, these are the labels, and not those in `entries`
  Strings class_folders;

  static void describe(Schema<FileReader>& s) {
    s.doc(
        "Reads whole files. Gives each one's bytes, and its label: by default an int32 of shape "
        "[1].\n\n"
        "The files are those in `files`, or in `file_list`, or else in the subfolders of "
        "`file_root`. Subfolders are classes, numbered from 0 in byte order. With "
        "`random_shuffle`, the whole list is first shuffled once, in the same way for any seed.");
    s.alias("FileReader");
    s.outputs(2);
    s.types([](Types& t) {
      t.output(0) = EdgeType::bytes();
      const auto shape = t.argument<std::vector<int64_t>>("_label_shape");
      const bool has_floats = t.argument<std::vector<float>>("float_labels").has_value();
      t.output(1) = EdgeType::plain(
          t.argument<DType>("label_dtype").value_or(has_floats ? DType::kFloat32 : DType::kInt32),
          shape ? static_cast<int>(shape->size()) : 1);
    });
    s.arg(&FileReader::file_root, "file_root",
          "The folder that holds the class folders, or that listed names are relative to.");
    s.arg(&FileReader::file_list, "file_list",
          "A text file with a name, a space and an integer label on each line. Without "
          "`file_root`, names are relative to the folder that it is in. With `label_dtype` or "
          "`columns` it is a table, such as a CSV file, with any number of labels in a row.");
    s.arg(&FileReader::files, "files", "The paths to read.");
    s.arg(&FileReader::labels, "labels",
          "A label for each of `files`; by default its index. An array with a row for each file "
          "gives rows as labels.");
    s.arg(&FileReader::label_dtype, "label_dtype",
          "The labels' type: INT32 (the default), INT64 or FLOAT. DALI 2.4 has no such argument.");
    s.arg(&FileReader::plain_float_labels, "float_labels",
          "A float for each of `files`. It is short for `labels` with `label_dtype` FLOAT.");
    s.arg(&FileReader::columns, "columns",
          "The headings of the columns to read from `file_list`: first that of the file names, and "
          "then those of the labels. By default, names come first and all other columns are "
          "labels. DALI has no such argument.");
    // `labels` must stay DALI's list of integers, so Python passes on the rest of it in these.
    s.arg(&FileReader::float_labels, "_float_labels", "Stands for `labels` that are floats.");
    s.arg(&FileReader::label_shape, "_label_shape", "The shape of each file's part of `labels`.");
    s.arg(&FileReader::file_filters, "file_filters",
          {"*.jpg", "*.jpeg", "*.png", "*.bmp", "*.tif", "*.tiff", "*.pnm", "*.ppm", "*.pgm",
           "*.pbm", "*.jp2", "*.webp", "*.flac", "*.ogg", "*.wav"},
          "Shell patterns that pick the files in class folders. Lists are not filtered.");
    s.arg(&FileReader::dir_filters, "dir_filters", {"*"},
          "Shell patterns that pick the class folders. Only those picked are numbered.");
    s.arg(&FileReader::case_sensitive_filter, "case_sensitive_filter", false,
          "Makes both kinds of pattern tell upper from lower case.");
    s.arg(&FileReader::recursive, "recursive", false,
          "Also takes the files in a class folder's subfolders, at any depth, unless those are "
          "hidden. DALI has no such argument.");
    s.include(&FileReader::options);
    s.picks_data({"file_root", "file_list", "files", "labels", "float_labels", "_float_labels",
                  "columns", "file_filters", "dir_filters", "case_sensitive_filter", "recursive"});
    s.init(&FileReader::init);
  }

  void init(const Node& node) {
    if (plain_float_labels) {
      require(
          files && !labels && !float_labels &&
              label_dtype.value_or(DType::kFloat32) == DType::kFloat32,
          "`float_labels` needs `files`, and excludes `labels` and any `label_dtype` but FLOAT");
      float_labels = std::exchange(plain_float_labels, std::nullopt);
      label_dtype = DType::kFloat32;
    }
    require(!recursive || !(files || file_list), "`recursive` is for class folders, not for lists");
    require(!files || !file_list, "`files` and `file_list` cannot both be given");
    require(files || !(labels || float_labels), "`labels` can only be given with `files`");
    require(file_list || !columns, "`columns` can only be given with `file_list`");
    require(!columns || columns->size() > 1,
            "`columns` must name the column of the file names, and then at least one of labels");
    dtype = label_dtype.value_or(DType::kInt32);
    require(dtype == DType::kInt32 || dtype == DType::kInt64 || dtype == DType::kFloat32,
            "`label_dtype` must be INT32, INT64 or FLOAT, not {}", dtype);

    root = file_root.value_or("");
    if (files) {
      if (!labels && !float_labels) files = io::expand_patterns(std::move(*files), root);
      entries = numbered(*std::exchange(files, std::nullopt));
      if (labels || float_labels) set_labels(given_labels());
    } else if (file_list) {
      require(!file_list->empty(), "`file_list` is an empty path");
      if (!file_root) root = io::folder_of(*file_list);
      read_list(*file_list);
    } else {
      require(!root.empty(), "one of `file_root`, `file_list` and `files` is required");
      require(!file_filters.empty(), "`file_filters` is empty");
      require(!dir_filters.empty(), "`dir_filters` is empty");
      io::FolderRules rules{{dir_filters, case_sensitive_filter},
                            {file_filters, case_sensitive_filter}};
      if (!node.has_argument("file_filters")) rules.expected = other_media();
      rules.recursive = recursive;
      io::ClassFolders found = io::scan_class_folders(root, rules);
      entries = std::move(found.files);
      class_folders = std::move(found.classes);
    }
  }

  void read_list(const std::string& path) {
    if (!label_dtype && !columns) {
      entries = io::read_file_list(path, root);
      return;
    }
    io::LabelTable table = io::read_label_table(path, root, columns.value_or(Strings()), dtype);
    entries = std::move(table.files);
    set_labels(std::move(table.labels));
  }

  io::LabelRows given_labels() {
    require(!float_labels || (!labels && dtype == DType::kFloat32),
            "`_float_labels` stands for `labels`, and needs `label_dtype` FLOAT");
    io::LabelRows given;
    if (label_shape) given.shape = Shape(*label_shape);
    if (labels) given.integers = std::move(*labels);
    if (float_labels) given.floats = std::move(*float_labels);

    const size_t each = checked_bytes(given.shape, DType::kUint8);
    require(each > 0, "the rows of `labels` are empty");
    require(given.num_values() % each == 0 && std::cmp_equal(given.num_values() / each, size()),
            "`labels` has {} {}, but `files` has {}", given.num_values() / each,
            label_shape ? "row(s)" : "value(s)", size());
    if (dtype == DType::kInt32) std::ranges::for_each(given.integers, narrow_to_int);
    return given;
  }

  // Class numbers go into `entries`, whatever their type, so that they can be balanced.
  void set_labels(io::LabelRows given) {
    const bool are_classes =
        given.shape == Shape{1} && given.floats.empty() &&
        std::ranges::all_of(given.integers, [](int64_t n) { return std::in_range<int32_t>(n); });
    if (!are_classes) {
      rows = std::move(given);
      return;
    }
    for (int64_t i = 0; i < size(); i++) {
      entries.set_label(i, static_cast<int32_t>(given.integers[i]));
    }
  }

  const SamplingOptions& sampling() const { return options.sampling(); }
  int64_t size() const { return entries.size(); }
  std::string_view name(int64_t record) const { return entries.name(record); }

  // Rows are in here, and not in an `annotations_hash`, since a Loader's state holds only this.
  uint64_t fingerprint() const {
    const uint64_t hash = entries.fingerprint();
    return rows ? hash_bytes(hash_bytes(hash, rows->integers), rows->floats) : hash;
  }

  std::optional<int32_t> label(int64_t record) const {
    return rows ? std::nullopt : std::optional(entries.label(record));
  }

  ClassNames classes() const { return numbered_classes(class_folders); }

  void load(int64_t record, Sample& sample) const {
    load_whole_file(io::join_path(root, name(record)), name(record), sample);
    const View& out = sample.allocate_output(1, rows ? rows->shape : Shape{1}, dtype);
    const int64_t count = out.shape.volume();
    if (!rows) {
      const int32_t number = entries.label(record);
      write_label(&number, out);
    } else if (rows->floats.empty()) {
      write_label(&rows->integers[record * count], out);
    } else {
      write_label(&rows->floats[record * count], out);
    }
  }
};

const auto registered = register_reader_with_classes<AsLabelledReader, FileReader>("readers__File");

}  // namespace
}  // namespace headrace
