#include "io/fs/patterns.h"

#include <fnmatch.h>

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <optional>
#include <utility>

#include "core/ascii.h"
#include "core/error.h"
#include "io/fs/file_system.h"
#include "io/fs/path.h"
#include "io/fs/url.h"

namespace headrace::io {
namespace {

using Names = std::vector<std::string>;
constexpr size_t kNowhere = std::string_view::npos;

// What stands between two braces, or plain text as a list of one word.
struct Choices {
  std::vector<std::string_view> words;
  int64_t first = 0, last = 0;
  size_t width = 0;

  size_t size() const { return words.empty() ? std::abs(last - first) + 1 : words.size(); }
  std::string operator[](size_t i) const {
    if (!words.empty()) return std::string(words[i]);
    const auto step = static_cast<int64_t>(i);
    return fmt::format("{:0{}}", first < last ? first + step : first - step, width);
  }
};

std::optional<int64_t> to_bound(std::string_view word) {
  return word.size() <= 18 ? parse_number<uint64_t>(word) : std::nullopt;
}

std::optional<Choices> choices_in(std::string_view text) {
  if (const size_t dots = text.find(".."); dots != kNowhere) {
    const std::string_view from = text.substr(0, dots), to = text.substr(dots + 2);
    if (const auto first = to_bound(from), last = to_bound(to); first && last) {
      const auto is_padded = [](std::string_view word) {
        return word.size() > 1 && word[0] == '0';
      };
      const size_t width = is_padded(from) || is_padded(to) ? std::max(from.size(), to.size()) : 1;
      return Choices{{}, *first, *last, width};
    }
  }
  if (text.find(',') == kNowhere) return std::nullopt;
  return Choices{split_at(',', text)};
}

// Only "*" is special, and it does not match the dot of a hidden name.
bool matches_stars(std::string_view pattern, const std::string& name) {
  std::string escaped;
  for (const char letter : pattern) escaped.append(letter == '*' ? "" : "\\").append(1, letter);
  return fnmatch(escaped.c_str(), name.c_str(), FNM_PERIOD) == 0;
}

Names match_stars(const std::string& pattern, size_t from, std::string_view root) {
  const size_t star = before_query(pattern).find('*', from);
  if (star == kNowhere) {
    return from == 0 || path_exists(join_path(root, pattern)) ? Names{pattern} : Names();
  }
  const size_t begin = pattern.rfind('/', star) + 1;
  const size_t end = std::min(pattern.find('/', star), pattern.size());
  const std::string before = pattern.substr(0, begin), after = pattern.substr(end);
  std::string folder = join_path(root, before);
  if (folder.empty()) folder = ".";

  std::vector<Entry> entries;
  try {
    entries = file_system_of(folder).list(folder, [&](const std::string& name) {
      return matches_stars(std::string_view(pattern).substr(begin, end - begin), name);
    });
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound) throw;
  }
  Names found;
  for (const Entry& entry : entries) {
    std::string name = before + entry.name;
    if (after.empty()) {
      if (entry.kind == EntryKind::kFile) found.push_back(std::move(name));
    } else if (entry.kind == EntryKind::kFolder) {
      std::ranges::move(match_stars(name + after, name.size(), root), std::back_inserter(found));
    }
  }
  std::ranges::sort(found);
  return found;
}

bool is_pattern(const std::string& name, std::string_view root) {
  const std::string_view path = before_query(name);
  const bool has_braces =
      path.find('{') != kNowhere && (path.find("..") != kNowhere || path.find(',') != kNowhere);
  const bool has_stars = path.find('*') != kNowhere;
  return (has_braces || has_stars) && !path_exists(join_path(root, name));
}

}  // namespace

Names expand_braces(std::string_view pattern, size_t most) {
  std::vector<Choices> parts;
  size_t count = 1, taken = 0;
  const std::string_view path = before_query(pattern);
  for (size_t open = path.find('{'); open != kNowhere;) {
    const size_t close = path.find_first_of("{}", open + 1);
    if (close == kNowhere) break;
    if (const auto choices = choices_in(path.substr(open + 1, close - open - 1));
        choices && path[close] == '}') {
      if (choices->size() > most / count) {
        fail(ErrorKind::kValue, "\"{}\" stands for more than {} names", pattern, most);
      }
      count *= choices->size();
      parts.push_back({{path.substr(taken, open - taken)}});
      parts.push_back(*choices);
      taken = close + 1;
    }
    open = path.find('{', close);
  }
  parts.push_back({{pattern.substr(taken)}});

  Names names(count);
  size_t run = count;
  for (const Choices& part : parts) {
    run /= part.size();
    for (size_t i = 0; i < count; i++) names[i] += part[i / run % part.size()];
  }
  return names;
}

Names expand_patterns(Names names, std::string_view root) {
  Names expanded;
  expanded.reserve(names.size());
  for (std::string& name : names) {
    if (!is_pattern(name, root)) {
      expanded.push_back(std::move(name));
      continue;
    }
    for (std::string& each : expand_braces(name)) {
      Names matches = match_stars(each, 0, root);
      if (matches.empty()) matches.push_back(std::move(each));
      std::ranges::move(matches, std::back_inserter(expanded));
    }
  }
  return expanded;
}

}  // namespace headrace::io
