// A copy that only another device will read.
#pragma once

#include <cstddef>

namespace headrace {

// An ordinary copy would first fetch each line that it overwrites, which takes twice as long and
// pushes the caller's own data out of the cache.
void copy_past_cache(std::byte* to, const std::byte* from, size_t bytes);

}  // namespace headrace
