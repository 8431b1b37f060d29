// The lines and words of index files, which say where a shard's records are.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "core/ascii.h"
#include "core/error.h"
#include "io/formats/lines.h"

namespace headrace::io {

// Calls its argument with each line of an index.
using IndexLines = std::function<void(const std::function<void(std::string_view)>&)>;

inline IndexLines lines_of(const std::string& path) {
  return [path](const auto& visit) { for_each_line(path, visit); };
}

// Takes a line apart at runs of blanks.
class Words {
 public:
  explicit Words(std::string_view line) : rest_(line) { skip_blanks(); }

  bool empty() const { return rest_.empty(); }

  // Empty after the last.
  std::string_view next() {
    const std::string_view word(rest_.begin(), std::find_if(rest_.begin(), rest_.end(), is_blank));
    rest_.remove_prefix(word.size());
    skip_blanks();
    return word;
  }

  uint64_t next_number(std::string_view what) {
    require(!empty(), "{} is missing", what);
    const std::string_view word = next();
    const std::optional<uint64_t> number = parse_number<uint64_t>(word);
    if (!number) fail("{} must be a whole number, but is \"{:.40}\"", what, word);
    return *number;
  }

  void expect_end() const { require(empty(), "did not expect \"{:.40}\" at the end", rest_); }

 private:
  static bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }
  void skip_blanks() {
    while (!empty() && is_blank(rest_[0])) rest_.remove_prefix(1);
  }

  std::string_view rest_;
};

}  // namespace headrace::io
