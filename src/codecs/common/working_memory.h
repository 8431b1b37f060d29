// Lays the arrays of a GPU decoder's jobs out in one block of memory.
#pragma once

#include <cstddef>
#include <utility>

#include "core/rounding.h"

namespace headrace::codecs {

constexpr size_t kArrayAlignment = 32;

constexpr size_t padded_array(size_t bytes) { return round_up(bytes, kArrayAlignment); }

// These two are called with each array's pointer and number of elements.

inline auto count_arrays(size_t& total) {
  return [&]<class T>(T*& /*array*/, size_t count) { total += padded_array(count * sizeof(T)); };
}

inline auto place_arrays(std::byte*& next) {
  return [&]<class T>(T*& array, size_t count) {
    array = reinterpret_cast<T*>(std::exchange(next, next + padded_array(count * sizeof(T))));
  };
}

}  // namespace headrace::codecs
