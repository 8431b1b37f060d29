// Fingerprints that checkpoints store. They must come out the same in every release.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/random.h"

namespace headrace {

inline uint64_t hash_text(uint64_t hash, std::string_view text) {
  hash = mix_seed(hash, text.size());
  for (size_t start = 0; start < text.size(); start += sizeof(uint64_t)) {
    uint64_t word = 0;
    for (const uint8_t byte : text.substr(start, sizeof word)) word = word << 8 | byte;
    hash = mix_seed(hash, word);
  }
  return hash;
}

// T must have no padding.
template <class T>
uint64_t hash_bytes(uint64_t hash, const std::vector<T>& values) {
  return hash_text(hash, {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)});
}

}  // namespace headrace
