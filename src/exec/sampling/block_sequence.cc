#include "exec/sampling/block_sequence.h"

#include <algorithm>

#include "io/datasets/blocks.h"

namespace headrace {
namespace {

constexpr size_t kRecentTurns = 64;

// Keeps the record numbers of an estimated source from overflowing.
constexpr uint64_t kTurnsToldApart = 1 << 16;

}  // namespace

std::vector<double> weights_of(const std::vector<DataSet::Source>& sources) {
  std::vector<double> weights(sources.size());
  std::ranges::transform(sources, weights.begin(), &DataSet::Source::weight);
  return weights;
}

BlockSequence::BlockSequence(const std::vector<DataSet::Source>& sources, const Epoch& epoch,
                             uint64_t seed, bool shuffle)
    : interleaving_(weights_of(sources), epoch.samples), rings_(sources.size()) {
  for (size_t i = 0; i < sources.size(); i++) {
    Ring& ring = rings_[i];
    ring.size = sources[i].size;
    ring.count = interleaving_.count(i);
    const uint64_t before = mul_div(epoch.samples_before, ring.count, epoch.samples);
    ring.first = static_cast<int64_t>(before % ring.size);
    ring.turns_before = before / ring.size;

    std::span<const int64_t> ends;
    if (sources[i].blocks) {
      const io::BlockLayout& layout = sources[i].blocks->layout();
      ring.block_size = layout.most;
      ring.is_estimated = layout.is_estimated;
      ends = layout.ends;
    }
    if (!shuffle) continue;
    const uint64_t own_seed = mix_seed(~seed, i);
    ring.key = mix_seed(own_seed, epoch.number);
    ring.ends = ring.blocks.emplace(ring.block_size, ends, 0, ring.size, own_seed).ends();
  }
}

int64_t BlockSequence::Ring::shuffled(int64_t turn, int64_t place) {
  if (turns.size() > kRecentTurns) turns.clear();
  const int64_t begin = turn == 0 ? first : 0, end = std::min(size, first + count - turn * size);
  const auto found =
      turns.try_emplace(turn, block_size, ends, begin, end, mix_seed(key, turn)).first;
  return found->second(place);
}

BlockSequence::Entry BlockSequence::operator()(int64_t index) {
  const auto [source, own_index] = interleaving_(index);
  Ring& ring = rings_[source];
  const int64_t turn = (ring.first + own_index) / ring.size;
  int64_t record = (ring.first + own_index) % ring.size;
  if (ring.blocks) record = (*ring.blocks)(ring.shuffled(turn, record));
  if (ring.is_estimated) {
    record += ring.size * static_cast<int64_t>((ring.turns_before + turn) % kTurnsToldApart);
  }
  return {{source, record}, turn};
}

}  // namespace headrace
