#include "io/datasets/file_list.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "core/ascii.h"
#include "core/error.h"
#include "io/formats/lines.h"
#include "io/formats/table_row.h"
#include "io/formats/text.h"
#include "io/fs/file_system.h"
#include "io/fs/path.h"

namespace headrace::io {
namespace {

std::string_view last_word(std::string_view line) {
  size_t start = line.size();
  while (start > 0 && !is_blank(line[start - 1])) start--;
  return line.substr(start);
}

// What a table's export or a person probably meant by a name like this; null for a plain name.
const char* likely_mistake(std::string_view name) {
  if (name.starts_with('"') || name.starts_with('\'')) return "check its quotes";
  if (name.starts_with('#')) return "a list cannot have comments";
  if (name.ends_with(',') || name.ends_with(';')) return "nor is there one without the separator";
  if (name.find('\t') != std::string_view::npos) return "a list has only two columns";
  if (name.find('\\') != std::string_view::npos) return "folders are separated by /";
  return nullptr;
}

constexpr const char* kAdvice =
    "each line must be a file name and an integer, with a space, tab, comma or semicolon between, "
    "unless `label_dtype` is set";

// A data frame writes 3 as "3.0", and some locales as "3,0".
std::string_view without_zero_fraction(std::string_view number) {
  const size_t last = number.find_last_not_of('0');
  const bool has_zeros = last != std::string_view::npos && last > 0 && last + 1 < number.size() &&
                         (number[last] == '.' || number[last] == ',');
  // "1.000" and "1,000" may be a thousand.
  return has_zeros && number.size() - last != 4 ? number.substr(0, last) : number;
}

std::errc read_label(std::string_view word, int32_t& label) {
  word = without_plus(without_zero_fraction(word));
  const auto [end, error] = std::from_chars(word.begin(), word.end(), label);
  return end == word.end() ? error : std::errc::invalid_argument;
}

std::optional<int32_t> to_label(std::string_view word) {
  int32_t label = 0;
  return read_label(word, label) == std::errc() ? std::optional(label) : std::nullopt;
}

class ListParser {
 public:
  explicit ListParser(const std::string& root) : root_(root) {}

  // A line is first taken as DALI takes it, so that no list of DALI's changes its meaning.
  void parse(std::string_view line) {
    line = trim_end(line);
    if (line.empty() || (separator_ != 0 && parse_row(line, separator_))) return;
    if (separator_ != 0) explain_row(line, separator_);
    try {
      parse_plain(line);
    } catch (const Error&) {
      for (const char separator : {'\t', ';', ',', ' '}) {
        if (!parse_row(line, separator)) continue;
        if (files_.size() == 1 && separator != ' ') separator_ = separator;
        return;
      }
      if (is_heading(line)) {
        num_headings_++;
        return;
      }
      for (const char separator : {';', ','}) explain_row(line, separator);
      throw;
    }
  }

  LabelledFiles finish() && { return std::move(files_); }

 private:
  static constexpr int kMostHeadings = 3;

  void parse_plain(std::string_view line) {
    const std::string_view word = last_word(line);
    const std::string_view name = trim_end(line.substr(0, line.size() - word.size()));
    if (name.empty()) fail("no label in {}; {}", excerpt(line), kAdvice);
    const int32_t label = parse_label(word);
    files_.add(checked(unindented(name)), label);
  }

  // Whether it is an empty row, or a name and a label.
  bool parse_row(std::string_view line, char separator) {
    const auto cells = split_row(line, separator);
    if (!cells || cells->empty()) return cells.has_value();
    if (cells->size() != 2 || cells->front().empty() || !to_label(cells->back())) return false;
    const std::string& name = cells->front();
    // Only a file that is there shows that the row was split rightly.
    if (separator != separator_ && !exists(name)) {
      if (separator == ' ' || name.find_first_of(",;\t") != std::string::npos) return false;
      fail(ErrorKind::kNotFound, "there is no file {}", excerpt(join_path(root_, name)));
    }
    files_.add(checked(name), *to_label(cells->back()));
    return true;
  }

  // Throws if the line is a table's row, although not of a name and a label.
  static void explain_row(std::string_view line, char separator) {
    const auto cells = split_row(line, separator);
    if (!cells || cells->size() < 2) return;
    require(cells->size() == 2,
            "{} has {} columns; a list has only two columns, a name and a label, unless "
            "`label_dtype` or `columns` is set",
            excerpt(line), cells->size());
    require(!cells->front().empty(), "{} has no file name", excerpt(line));
    require(to_label(cells->back()).has_value(),
            "the label {} is not an integer; the first column must be the name, and the second the "
            "label, unless `label_dtype` or `columns` is set",
            excerpt(cells->back()));
  }

  // A title or the columns' names: before any entry, and with nothing that looks like a file.
  bool is_heading(std::string_view line) const {
    if (files_.size() > 0 || num_headings_ == kMostHeadings) return false;
    if (line.find_first_of("./\\#") != std::string_view::npos) return false;
    return std::ranges::none_of(std::string_view("\t;, "), [&](char separator) {
      const auto cells = split_row(line, separator);
      return cells && !cells->empty() && exists(cells->front());
    });
  }

  static int32_t parse_label(std::string_view word) {
    int32_t label = 0;
    // Here a comma would be a table's separator, as in "shot 3,0".
    const std::errc error = word.find(',') == std::string_view::npos ? read_label(word, label)
                                                                     : std::errc::invalid_argument;
    require(error != std::errc::invalid_argument, "the label {} is not an integer; {}",
            excerpt(word), kAdvice);
    require(error == std::errc(), "the label {} does not fit in 32 bits", excerpt(word));
    return label;
  }

  // A file can have any name, so the disk settles doubts. It is asked once for each kind of doubt.

  std::string_view unindented(std::string_view name) {
    if (!is_blank(name.front())) return name;
    if (!is_indented_) is_indented_ = !exists(name);
    return *is_indented_ ? trim_start(name) : name;
  }

  std::string_view checked(std::string_view name) {
    if (const char* mistake = has_odd_names_ ? nullptr : likely_mistake(name)) {
      if (!exists(name)) {
        fail(ErrorKind::kNotFound, "there is no file {}; {}", excerpt(name), mistake);
      }
      has_odd_names_ = true;
    }
    return name;
  }

  bool exists(std::string_view name) const { return path_exists(join_path(root_, name)); }

  const std::string& root_;
  LabelledFiles files_;
  std::optional<bool> is_indented_;
  bool has_odd_names_ = false;
  char separator_ = 0;  // of a table, once its first entry has shown that
  int num_headings_ = 0;
};

}  // namespace

LabelledFiles read_file_list(const std::string& path, const std::string& root) {
  ListParser parser(root);
  for_each_line(path, [&](std::string_view line) { parser.parse(line); });
  LabelledFiles files = std::move(parser).finish();
  require(files.size() > 0, "the file list \"{}\" has no entries", path);
  return files;
}

LabelledFiles read_name_list(const std::string& path) {
  LabelledFiles files;
  for_each_line(path, [&](std::string_view line) {
    const std::string_view name = trim(line);
    if (!name.empty()) files.add(name, 0);
  });
  require(files.size() > 0, "the file list \"{}\" has no entries", path);
  return files;
}

}  // namespace headrace::io
