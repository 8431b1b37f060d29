#include "io/formats/table_row.h"

#include <algorithm>

namespace headrace::io {

std::optional<std::vector<std::string>> split_row(std::string_view row, char separator) {
  const auto skip_spaces = [&] {
    row.remove_prefix(std::min(row.find_first_not_of(' '), row.size()));
  };
  std::vector<std::string> cells;
  for (skip_spaces(); !row.empty(); skip_spaces()) {
    std::string& cell = cells.emplace_back();
    if (row.starts_with('"')) {
      while (row.starts_with('"')) {  // a doubled quote stands for one
        const size_t end = row.find('"', 1);
        if (end == std::string_view::npos) return std::nullopt;
        cell += row.substr(1, end - 1);
        row.remove_prefix(end + 1);
        if (row.starts_with('"')) cell += '"';
      }
      if (separator != ' ') skip_spaces();
      if (!row.empty() && row.front() != separator) return std::nullopt;
    } else {
      cell = row.substr(0, row.find(separator));
      row.remove_prefix(cell.size());
      cell.resize(cell.find_last_not_of(' ') + 1);
    }
    if (!row.empty()) row.remove_prefix(1);
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

}  // namespace headrace::io
