#include "io/datasets/file_list.h"

#include <charconv>
#include <optional>

#include "core/error.h"
#include "io/formats/lines.h"
#include "io/fs/file_system.h"
#include "io/fs/path.h"

namespace headrace::io {
namespace {

bool is_blank(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }

std::string_view trim_start(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  return text;
}

std::string_view trim_end(std::string_view text) {
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view last_word(std::string_view line) {
  size_t start = line.size();
  while (start > 0 && !is_blank(line[start - 1])) start--;
  return line.substr(start);
}

std::string excerpt(std::string_view text) {
  constexpr size_t kLength = 120;
  return fmt::format("\"{}{}\"", text.substr(0, kLength), text.size() > kLength ? "..." : "");
}

// What a table's export or a person probably meant by a name like this; null for a plain name.
const char* likely_mistake(std::string_view name) {
  if (name.starts_with('"') || name.starts_with('\'')) return "names take no quotes";
  if (name.starts_with('#')) return "a list cannot have comments";
  if (name.ends_with(',') || name.ends_with(';')) return "only blanks may come before the label";
  if (name.find('\t') != std::string_view::npos) return "a list has only two columns";
  if (name.find('\\') != std::string_view::npos) return "folders are separated by /";
  return nullptr;
}

class ListParser {
 public:
  explicit ListParser(const std::string& root) : root_(root) {}

  void parse(std::string_view line) {
    line = trim_end(line);
    if (line.empty()) return;
    const std::string_view word = last_word(line);
    const std::string_view name = trim_end(line.substr(0, line.size() - word.size()));
    if (name.empty()) fail("no label in {}; {}", excerpt(line), advice(word));
    const int32_t label = parse_label(word);
    files_.add(checked(unindented(name)), label);
  }

  LabelledFiles finish() && { return std::move(files_); }

 private:
  int32_t parse_label(std::string_view word) const {
    const bool has_plus = word.starts_with('+') && !word.starts_with("+-");
    const char* end = word.data() + word.size();
    int32_t label = 0;
    const auto [stop, error] = std::from_chars(word.data() + has_plus, end, label);
    if (stop != end || error == std::errc::invalid_argument) {
      fail("the label {} is not an integer; {}", excerpt(word), advice(word));
    }
    if (error != std::errc()) fail("the label {} does not fit in 32 bits", excerpt(word));
    return label;
  }

  // For a line whose last word is no label.
  std::string advice(std::string_view word) const {
    std::string text = "each line must be a file name, a space and an integer";
    if (word.find_first_of(",;|") != std::string_view::npos)
      return text + ", with no comma or other separator";
    return files_.size() == 0 ? text + ", with no header row" : text;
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
    const std::string_view name = trim_start(trim_end(line));
    if (!name.empty()) files.add(name, 0);
  });
  require(files.size() > 0, "the file list \"{}\" has no entries", path);
  return files;
}

}  // namespace headrace::io
