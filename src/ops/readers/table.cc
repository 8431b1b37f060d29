// readers.parquet, readers.arrow and readers.csv: columns of tables.
#include <array>
#include <cstring>
#include <limits>
#include <memory>
#include <optional>
#include <string>

#include "core/convert.h"
#include "io/formats/text.h"
#include "io/fs/patterns.h"
#include "io/tables/table_set.h"
#include "op/op.h"
#include "op/string_list.h"
#include "ops/readers/reader_options.h"
#include "ops/readers/record_output.h"
#include "ops/readers/whole_file.h"

namespace headrace {
namespace {

using io::Cell;
using io::ColumnType;
using Strings = std::vector<std::string>;

void give_empty(Sample& sample, int output, const ColumnType& type) {
  Shape shape;
  for (const int64_t length : type.lists) shape.push_back(std::max<int64_t>(length, 0));
  if (type.kind != ColumnType::kNumber) shape.push_back(0);
  const View& out = sample.allocate_output(output, shape, type.dtype);
  const float filling = is_floating(type.dtype) ? std::numeric_limits<float>::quiet_NaN() : 0;
  visit_dtype(type.dtype,
              [&]<class T>(T) { std::fill_n(out.as<T>(), shape.volume(), convert<T>(filling)); });
}

void give_cell(Sample& sample, int output, const Cell& cell, const ColumnType& type) {
  if (type.kind == ColumnType::kNumber) {
    const View& out = sample.allocate_output(output, cell.shape, type.dtype);
    if (out.bytes() > 0) std::memcpy(out.data, cell.numbers(type.dtype), out.bytes());
    return;
  }
  const auto string = [&](int64_t i) {
    return type.kind == ColumnType::kText ? io::checked_utf8(cell.string(i)) : cell.string(i);
  };
  if (cell.shape.rank() == 0) return copy_to_output(sample, output, string(0), DType::kUint8);
  std::vector<std::string_view> strings(cell.shape[0]);
  for (int64_t i = 0; i < std::ssize(strings); i++) strings[i] = string(i);
  give_strings(sample, output, strings);
}

// What the three readers share.
class Columns {
 public:
  static void describe(Schema<Columns>& s) {
    s.schema().num_outputs = [](const OpSpec& spec) {
      return static_cast<int>(std::get<Strings>(spec.arguments.at("columns")).size());
    };
    s.required(&Columns::columns_, "columns",
               "The column that each output takes. A dot leads into a struct, as in "
               "\"objects.bbox\".");
    s.arg(&Columns::filter_, "filter", "",
          "Takes only the rows that pass, as in \"width >= 256 and language in ('en', 'de')\".");
    s.arg(
        &Columns::missing_, "missing", "error",
        "For a null: \"error\" makes the sample bad, and \"empty\" gives an empty string or list, "
        "NaN or 0.");
    s.include(&Columns::options_);
    s.picks_data({"filter"});
  }

  void open(Strings paths, io::TableFormat format) {
    require(missing_ == "error" || missing_ == "empty",
            "`missing` must be \"error\" or \"empty\", not \"{}\"", missing_);
    options_.blocks = tables_ =
        std::make_shared<io::TableSet>(std::move(paths), std::move(format), columns_, filter_);
    options_.shuffle_list_first = !tables_->layout().is_preferred;
  }

  const SamplingOptions& sampling() const { return options_; }
  int64_t size() const { return tables_->size(); }
  uint64_t fingerprint() const { return tables_->fingerprint(); }
  std::string name(int64_t record) const { return tables_->name(record); }

  ClassNames classes() const { return numbered_classes(tables_->class_names()); }

  void load(int64_t record, Sample& sample) const {
    const io::TableSet::Row row = tables_->row(record);
    const auto source = std::make_shared<const std::string>(name(record));
    for (int i = 0; i < std::ssize(columns_); i++) {
      const ColumnType& type = tables_->types()[i];
      try {
        if (!give(sample, i, row, type)) {
          require(missing_ == "empty",
                  "it is null; leave such rows out with `filter`, or set missing=\"empty\"");
          give_empty(sample, i, type);
        }
      } catch (const Error& error) {
        fail(error.kind(), "{}: the column \"{}\": {}", *source, columns_[i], error.what());
      }
      sample.output(i).is_text = type.kind == ColumnType::kText;
      sample.output(i).source_info = source;
    }
  }

 private:
  // Returns whether there is a value.
  bool give(Sample& sample, int output, const io::TableSet::Row& row,
            const ColumnType& type) const {
    const std::optional<Cell> cell = Cell::at(row.column(output), type, row.index);
    if (!cell) return false;
    if (type.kind == ColumnType::kFile)
      return give_file(sample, output, row.column(output), row.index);
    give_cell(sample, output, *cell, type);
    return true;
  }

  // Hugging Face's images and audio have their bytes, or else the path of a file.
  bool give_file(Sample& sample, int output, const io::ArrowArray& column, int64_t row) const {
    const ColumnType bytes{.kind = ColumnType::kBytes};
    if (const auto content = Cell::at(*column.children[0], bytes, column.offset + row)) {
      give_cell(sample, output, *content, bytes);
      return true;
    }
    const auto path = Cell::at(*column.children[1], bytes, column.offset + row);
    if (!path) return false;
    require(!tables_->is_remote(),
            "it has only the path {}, and a remote table's paths are not followed",
            io::excerpt(path->string(0)));
    copy_to_output(sample, output, WholeFile(std::string(path->string(0))).bytes(), DType::kUint8);
    return true;
  }

  Strings columns_;
  std::string filter_, missing_;
  ReaderOptions options_;
  std::shared_ptr<io::TableSet> tables_;
};

struct ParquetReader : Columns {
  Strings paths;

  static void describe(Schema<ParquetReader>& s) {
    s.doc(
        "Reads rows of Parquet files, and gives one of their columns to each output. It needs "
        "pyarrow. DALI has no such operator.\n\n"
        "Binary data and Hugging Face's images and audio come as bytes, strings as text, numbers "
        "as scalars, and lists as arrays.");
    s.required(&ParquetReader::paths, "paths", "The files.");
    s.inherit<Columns>();
    s.picks_data({"paths"});
    s.init(&ParquetReader::init);
  }

  void init(const Node& /*node*/) { open(io::expand_patterns(paths), {"parquet"}); }
};

struct ArrowReader : Columns {
  std::optional<Strings> paths;
  std::optional<std::string> table;

  static void describe(Schema<ArrowReader>& s) {
    s.doc(
        "Reads rows of Arrow files, or of a table in memory, as `readers.parquet` does. DALI has "
        "no such operator.");
    s.arg(&ArrowReader::paths, "paths",
          "Files in Arrow's file or stream format, such as Feather files and those that Hugging "
          "Face's `save_to_disk` writes.");
    ArgInfo& in_memory = s.arg(
        &ArrowReader::table, "table",
        "In Python, in place of `paths`: a pyarrow Table, a Hugging Face Dataset, a data frame, "
        "or anything else that `pyarrow.table` takes. Such a pipeline cannot be saved.");
    in_memory.is_table = true;
    in_memory.saved.on_save = [](auto /*name*/) -> ArgValue {  // NOLINT(*-unnecessary-value-param)
      fail("a pipeline with a `table` in memory cannot be saved; write that to a file");
    };
    s.inherit<Columns>();
    s.picks_data({"paths", "table"});
    s.init(&ArrowReader::init);
  }

  void init(const Node& /*node*/) {
    require(paths.has_value() != table.has_value(), "give either `paths` or `table`");
    if (table) open({*table}, {"memory"});
    if (paths) open(io::expand_patterns(*paths), {"arrow"});
  }
};

struct CsvReader : Columns {
  Strings paths;
  std::optional<Strings> text_columns;
  std::string delimiter;

  static void describe(Schema<CsvReader>& s) {
    s.doc(
        "Reads rows of CSV files, as `readers.parquet` does. DALI has no such operator.\n\n"
        "A column's values decide whether it is int64, float64, bool or text. The columns are kept "
        "in memory.");
    s.required(&CsvReader::paths, "paths",
               "The files, each with a row of headings. They may be compressed with gzip or zstd.");
    s.inherit<Columns>();
    s.arg(&CsvReader::delimiter, "delimiter", "",
          "What separates the columns. By default, the headings show whether that is a comma, a "
          "semicolon, a tab or a bar.");
    s.arg(&CsvReader::text_columns, "text_columns",
          "Columns that are text even if they look like numbers, such as ids.");
    s.picks_data({"paths"});
    s.init(&CsvReader::init);
  }

  void init(const Node& /*node*/) {
    require(delimiter.size() <= 1, "`delimiter` must be one character, not \"{}\"", delimiter);
    open(io::expand_patterns(paths), {"csv", delimiter, text_columns.value_or(Strings())});
  }
};

const auto registered =
    std::array{register_reader_with_classes<AsReader, ParquetReader>("readers__Parquet"),
               register_reader_with_classes<AsReader, ArrowReader>("readers__Arrow"),
               register_op<CsvReader>("readers__Csv")};

}  // namespace
}  // namespace headrace
