// Paths that stand for many, such as "train-{000..127}.tar" and "*/*.tfrecord".
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::io {

// Writes out each "{a,b}" and "{first..last}", as a shell does, but with none inside another.
// Throws if that would give more than `most` names.
std::vector<std::string> expand_braces(std::string_view pattern, size_t most = 10'000'000);

// Replaces each of `names` that is a pattern, and not the very name of a file. Matches of "*" come
// in byte order, and a pattern that matches nothing stays. Relative names start from `root`.
std::vector<std::string> expand_patterns(std::vector<std::string> names,
                                         std::string_view root = "");

}  // namespace headrace::io
