// Doing many things at once that mostly wait for storage.
#pragma once

#include <cstddef>
#include <functional>

namespace headrace::io {

// Rethrows the failure with the lowest index, which is the same in every run.
void for_each_in_parallel(size_t count, size_t threads, const std::function<void(size_t)>& work);

}  // namespace headrace::io
