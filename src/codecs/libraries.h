// The libraries that decode for Headrace.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace headrace::codecs {

// For each format, the name and version of its library.
std::vector<std::pair<std::string, std::string>> describe_libraries();

}  // namespace headrace::codecs
