// What reads the formats of tables. Python lends pyarrow for that.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/fs/byte_source.h"
#include "io/tables/arrow_array.h"

namespace headrace::io {

struct TableFormat {
  std::string name;       // "parquet", "arrow", "csv", or "memory" for a table of Python's
  std::string delimiter;  // for CSV; empty if it is to be found
  std::vector<std::string> text_columns;  // for CSV
};

struct TableFile {
  const TableFormat& format;
  std::string path;            // without secrets; or the name of a table in memory
  const ByteSource* content;   // null for a table in memory
  std::string key;             // the same only for the same content, for keeping what was parsed
  bool is_plain_file = false;  // `path` can be opened, and holds `content`
};

// Safe on any thread.
class TableLibrary {
 public:
  virtual ~TableLibrary() = default;

  // The text of each column's type, the first class names that any has (each with a line end),
  // and then for each part of the table its rows, its bytes in those columns, and its place.
  virtual std::vector<std::string> describe(const TableFile& file,
                                            const std::vector<std::string>& columns) const = 0;

  // A struct with a child for each column, converted to that type.
  virtual std::shared_ptr<const ArrowArray> read(const TableFile& file, const std::string& place,
                                                 const std::vector<std::string>& columns,
                                                 const std::vector<ColumnType>& types) const = 0;
};

void set_table_library(std::unique_ptr<TableLibrary> library);

}  // namespace headrace::io
