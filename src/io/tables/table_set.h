// The rows of some tables, as a data set.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "io/datasets/blocks.h"
#include "io/datasets/shard_files.h"
#include "io/formats/filter.h"
#include "io/tables/table_library.h"

namespace headrace::io {

// Numbers the rows that pass the filter through all files. Safe on any thread.
class TableSet final : public BlockReader {
 public:
  struct Row {
    std::shared_ptr<const ArrowArray> part;
    int64_t index = 0;

    const ArrowArray& column(size_t i) const { return *part->children[i]; }
  };

  TableSet(std::vector<std::string> paths, TableFormat format, std::vector<std::string> columns,
           const std::string& filter);

  int64_t size() const { return layout_.size(); }
  uint64_t fingerprint() const { return fingerprint_; }
  const std::vector<ColumnType>& types() const { return types_; }
  const std::vector<std::string>& class_names() const { return class_names_; }
  bool is_remote() const { return is_remote_; }

  // "<path>, row <number>", counting from 0 in that file.
  std::string name(int64_t record) const;

  Row row(int64_t record) const;

 private:
  // A row group, a record batch or a whole file.
  struct Part {
    size_t file = 0;
    int64_t first_row = 0, rows = 0, bytes = 0;
    std::string place;
    std::vector<uint32_t> kept;  // with a filter, the rows that pass
    std::shared_ptr<const ArrowArray> resident;
  };
  struct Fetched;
  using Fields = std::vector<std::string>;

  bool is_in_memory() const { return format_.name == "memory"; }
  void with_table(size_t file, const File* opened,
                  const std::function<void(const TableFile&)>& use) const;
  Fields list(size_t file, const File* opened) const;
  std::vector<uint32_t> rows_that_pass(const TableFile& table, const std::string& place,
                                       const std::vector<ColumnType>& types) const;
  void add_file(size_t file, const Fields& fields);
  void lay_out();

  std::shared_ptr<const ArrowArray> read(const Part& part) const;
  std::shared_ptr<const Block> fetch(RecordRange records) const override;
  int64_t row_in_part(int64_t record, size_t part) const;

  const TableLibrary& library_;
  const TableFormat format_;
  const std::vector<std::string> columns_;
  const Filter filter_;
  const ShardFiles files_;
  const bool is_remote_;
  std::string variant_;  // all that a file's listing depends on besides the file

  std::vector<ColumnType> types_;
  std::vector<std::string> class_names_;
  std::vector<Part> parts_;
  uint64_t fingerprint_ = 0;
};

}  // namespace headrace::io
