#include "io/datasets/name_filter.h"

#include <fnmatch.h>

#include <algorithm>
#include <utility>

#include "core/ascii.h"

namespace headrace::io {
namespace {

bool is_plain_ascii(char letter) {
  return letter >= ' ' && letter <= '~' && letter != '*' && letter != '?' && letter != '[' &&
         letter != '\\';
}

}  // namespace

NameFilter::NameFilter(std::vector<std::string> patterns, bool case_sensitive)
    : case_sensitive_(case_sensitive) {
  for (std::string& pattern : patterns) {
    text_.append(text_.empty() ? "" : ", ").append(pattern);
    if (pattern.starts_with('*') &&
        std::all_of(pattern.begin() + 1, pattern.end(), is_plain_ascii)) {
      suffixes_.push_back(pattern.substr(1));
    } else {
      patterns_.push_back(std::move(pattern));
    }
  }
}

bool NameFilter::matches(const std::string& name) const {
  const auto same = [&](char a, char b) {
    return case_sensitive_ ? a == b : ascii_lower(a) == ascii_lower(b);
  };
  const auto ends_name = [&](const std::string& suffix) {
    return suffix.size() <= name.size() &&
           std::equal(suffix.rbegin(), suffix.rend(), name.rbegin(), same);
  };
  const auto matches_name = [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), name.c_str(), case_sensitive_ ? 0 : FNM_CASEFOLD) == 0;
  };
  return std::any_of(suffixes_.begin(), suffixes_.end(), ends_name) ||
         std::any_of(patterns_.begin(), patterns_.end(), matches_name);
}

}  // namespace headrace::io
