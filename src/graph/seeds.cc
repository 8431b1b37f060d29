#include "graph/seeds.h"

#include "core/random.h"

namespace headrace {

std::optional<uint64_t> own_seed(const OpSpec& spec) {
  const auto given = spec.arguments.find("seed");
  const auto* seed = given == spec.arguments.end() ? nullptr : std::get_if<int64_t>(&given->second);
  return seed == nullptr || *seed == -1 ? std::nullopt : std::optional<uint64_t>(*seed);
}

uint64_t SeedSequence::next(const OpSpec& spec, bool is_random) {
  uint64_t position = count_;
  if (is_random) {
    const std::string& group = spec.seed_group;
    if (!group.empty()) position = groups_.try_emplace(group, count_).first->second;
    count_ += position == count_;
  }
  return own_seed(spec).value_or(mix_seed(pipeline_seed_, position));
}

}  // namespace headrace
