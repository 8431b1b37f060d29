// Which seed each operator gets. Stored checkpoints rely on this rule, so it must never change.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "op/spec.h"

namespace headrace {

// The `seed` argument of a normalized spec, unless that leaves the choice to the pipeline.
std::optional<uint64_t> own_seed(const OpSpec& spec);

// Derives seeds from the pipeline's. Only random operators are counted, so that adding any other
// changes nobody's numbers, and those of one seed group count once.
class SeedSequence {
 public:
  explicit SeedSequence(uint64_t pipeline_seed) : pipeline_seed_(pipeline_seed) {}

  // To be called for the operators in the order of their definition.
  uint64_t next(const OpSpec& spec, bool is_random);

 private:
  uint64_t pipeline_seed_, count_ = 0;
  std::map<std::string, uint64_t> groups_;
};

}  // namespace headrace
