// The arguments that all readers share.
#pragma once

#include "op/sampling_options.h"
#include "op/schema_builder.h"

namespace headrace {

// Declares the sharding, shuffling and padding arguments. Only some of DALI's readers have
// `shuffle_after_epoch`, so that one is left to ListOptions and PackedOptions.
struct ReaderOptions : SamplingOptions {
  static void describe(Schema<ReaderOptions>& s);
  const SamplingOptions& sampling() const { return *this; }

  void set_shuffle_after_epoch(bool shuffles, std::optional<int64_t> seed = std::nullopt) {
    shuffle_after_epoch = shuffles;
    epoch_seed = seed;
    stick_to_shard |= shuffles;
  }
};

constexpr const char* kEpochSeedDoc =
    "Gives `shuffle_after_epoch` other orders, which `seed` does not. All shards need the same "
    "one.";

// For counting outputs, which happens before there is an operator.
template <class T>
T argument_or(const OpSpec& spec, std::string_view name, const T& fallback) {
  const auto found = spec.arguments.find(name);
  return found == spec.arguments.end() ? fallback : ArgTraits<T>::from_value(found->second);
}

}  // namespace headrace
