#include "io/datasets/label_table.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <utility>

#include "core/ascii.h"
#include "core/error.h"
#include "io/formats/lines.h"
#include "io/formats/table_numbers.h"
#include "io/formats/table_row.h"
#include "io/formats/text.h"
#include "io/fs/about_file.h"
#include "io/fs/file_system.h"
#include "io/fs/path.h"

namespace headrace::io {
namespace {

using Cells = std::vector<std::string>;

constexpr std::string_view kSeparators = "\t;, ";

// Between spaces, a name may have spaces of its own. So numbers are taken from the end of the line,
// for as long as `wants_more(the rest, how many were taken)`.
template <class WantsMore>
Cells split_from_end(std::string_view line, WantsMore wants_more) {
  Cells cells;
  for (size_t space = line.rfind(' ');
       space != std::string_view::npos && wants_more(line, cells.size()) &&
       to_real(line.substr(space + 1));
       space = line.rfind(' ')) {
    cells.emplace_back(line.substr(space + 1));
    line = trim_end(line.substr(0, space));
  }
  cells.emplace_back(line);
  std::ranges::reverse(cells);
  return cells;
}

class TableParser {
 public:
  TableParser(const std::string& root, const Cells& wanted, DType dtype)
      : root_(root), wanted_(wanted), dtype_(dtype) {}

  void parse(std::string_view line) {
    if (line.find_first_not_of(",;\" \t\v\f") == std::string_view::npos) return;
    if (separator_ == 0 && !wanted_.empty()) return look_for_headings(line);
    if (separator_ != 0 || is_first_row(line)) add_row(split(line));
  }

  LabelTable finish() && {
    if (separator_ == 0 && !titles_.empty()) {
      wanted_.empty() ? fail_without_name(titles_.back()) : fail_without_headings();
    }
    require(table_.files.size() > 0, "the table has no entries");
    marks_.check();
    table_.labels.shape = {std::ssize(columns_) - 1};
    return std::move(table_);
  }

 private:
  static constexpr size_t kMostTitles = 3;

  void look_for_headings(std::string_view line) {
    for (const char separator : kSeparators) {
      Cells cells = split_row(line, separator).value_or(Cells());
      const auto is_there = [&](const std::string& name) {
        return std::ranges::count(cells, name) > 0;
      };
      if (!std::ranges::all_of(wanted_, is_there)) continue;
      for (const std::string& name : wanted_) {
        require(std::ranges::count(cells, name) == 1, "two columns are named {}", excerpt(name));
        columns_.push_back(std::ranges::find(cells, name) - cells.begin());
      }
      separator_ = separator;
      width_ = cells.size();
      return;
    }
    titles_.emplace_back(line);
    if (titles_.size() > kMostTitles) fail_without_headings();
  }

  [[noreturn]] void fail_without_headings() const {
    const auto is_absent = [&](const std::string& name) {
      return std::ranges::none_of(
          titles_, [&](const std::string& line) { return line.find(name) != std::string::npos; });
    };
    const auto absent = std::ranges::find_if(wanted_, is_absent);
    fail("found no row of headings with {}; the table begins with {}",
         absent != wanted_.end() ? excerpt(*absent) : "all of `columns`", excerpt(titles_.front()));
  }

  [[noreturn]] static void fail_without_name(std::string_view line) {
    fail("{} does not begin with a file's name; if another column has the names, set `columns`",
         excerpt(line));
  }

  // Without `columns`, the first entry shows the separator and the number of labels.
  bool is_first_row(std::string_view line) {
    const auto [separator, cells] = best_split(line);
    const bool is_entry = looks_like_entry(cells);
    if (!is_entry && titles_.size() < kMostTitles) {
      titles_.emplace_back(line);
      return false;
    }
    if (!is_entry) fail_without_name(line);
    require(cells.size() > 1, "no label in {}; {}", excerpt(line), kAdvice);
    separator_ = separator;
    width_ = cells.size();
    columns_.resize(width_);
    std::iota(columns_.begin(), columns_.end(), 0);

    // Else "a.jpg,0,5" under "file,size" would pass for two labels.
    if (separator != ' ' && !titles_.empty()) {
      const size_t headings = split_row(titles_.back(), separator).value_or(Cells()).size();
      require(headings <= 1 || headings == width_, "the row has {} columns, under {} headings",
              width_, headings);
    }
    return true;
  }

  // A file may be missing, and headings may be whole numbers, as a data frame's are by default.
  bool looks_like_entry(const Cells& cells) const {
    if (cells.empty()) return false;
    const auto is_fraction = [](const std::string& cell) {
      return to_real(cell) && !to_integer(cell);
    };
    return exists(cells[0]) || cells[0].find_first_of("./\\") != std::string::npos ||
           std::any_of(cells.begin() + 1, cells.end(), is_fraction);
  }

  // A name may hold any separator, so the split that gives a file is best, and then one that gives
  // numbers.
  std::pair<char, Cells> best_split(std::string_view line) const {
    std::pair<char, Cells> best;
    int best_score = -1;
    for (const char separator : kSeparators) {
      Cells cells = split_line(line, separator, [&](std::string_view name, size_t taken) {
                      return taken == 0 || !exists(name);
                    }).value_or(Cells());
      if (cells.empty()) continue;
      const auto is_number = [](const std::string& cell) { return to_real(cell).has_value(); };
      const int score =
          cells.size() < 2
              ? 0
              : 1 + std::all_of(cells.begin() + 1, cells.end(), is_number) + 2 * exists(cells[0]);
      if (score <= best_score) continue;
      best = {separator, std::move(cells)};
      best_score = score;
    }
    return best;
  }

  template <class WantsMore>
  std::optional<Cells> split_line(std::string_view line, char separator,
                                  WantsMore wants_more) const {
    const std::string_view trimmed = trim(line);
    if (separator != ' ') return split_row(line, separator);
    if (!wanted_.empty() || trimmed.starts_with('"')) return split_row(trimmed, separator);
    return split_from_end(trimmed, wants_more);
  }

  Cells split(std::string_view line) const {
    std::optional<Cells> cells =
        split_line(line, separator_, [&](std::string_view name, size_t taken) {
          return taken + 1 < width_ || ends_in_stray_number(name);
        });
    if (!cells) fail("a quote in {} is left open, or more text follows it", excerpt(line));
    // Empty cells at the end are lost, and only spaces cannot show an empty cell elsewhere.
    require(cells->size() == width_ || (cells->size() < width_ && separator_ != ' '),
            "{} is not a name and {} more column(s), as the table's first row is", excerpt(line),
            width_ - 1);
    cells->resize(width_);
    return std::move(*cells);
  }

  bool ends_in_stray_number(std::string_view name) const {
    return to_real(name.substr(name.rfind(' ') + 1)) && !exists(name);
  }

  void add_row(const Cells& cells) {
    table_.files.add(cells[columns_[0]], 0);
    for (size_t i = 1; i < columns_.size(); i++) {
      try {
        add_label(cells[columns_[i]]);
      } catch (const Error& error) {
        fail("column {}: {}", wanted_.empty() ? std::to_string(i + 1) : excerpt(wanted_[i]),
             error.what());
      }
    }
  }

  void add_label(std::string_view cell) {
    require(!cell.empty(), "the label is missing");
    const std::optional<double> real = to_real(cell);
    if (!real) fail("the label {} is not a number; `columns` can pick others", excerpt(cell));
    marks_.add(cell, separator_ == ';' || dtype_ != DType::kFloat32);
    if (dtype_ == DType::kFloat32) {
      if (std::isfinite(*real) && std::abs(*real) > std::numeric_limits<float>::max()) {
        fail("the label {} does not fit in {}", excerpt(cell), dtype_);
      }
      return table_.labels.floats.push_back(static_cast<float>(*real));
    }
    const std::optional<int64_t> whole = to_integer(cell);
    if (!whole || (dtype_ == DType::kInt32 && !std::in_range<int32_t>(*whole))) {
      fail("the label {} is no {}; `label_dtype` can be FLOAT or INT64", excerpt(cell), dtype_);
    }
    table_.labels.integers.push_back(*whole);
  }

  bool exists(std::string_view name) const {
    return !name.empty() && path_exists(join_path(root_, name));
  }

  static constexpr const char* kAdvice =
      "each row must be a file name and numbers, with spaces, tabs, commas or semicolons between";

  const std::string& root_;
  const Cells& wanted_;
  DType dtype_;

  Cells titles_;  // the lines before the first that shows the separator
  char separator_ = 0;
  size_t width_ = 0;
  std::vector<size_t> columns_;  // of the name, and then of each label
  DecimalMarks marks_;
  LabelTable table_;
};

}  // namespace

LabelTable read_label_table(const std::string& path, const std::string& root,
                            const std::vector<std::string>& columns, DType dtype) {
  TableParser parser(root, columns, dtype);
  for_each_line(path, [&](std::string_view line) { parser.parse(line); });
  return about_file(path, [&] { return std::move(parser).finish(); });
}

}  // namespace headrace::io
