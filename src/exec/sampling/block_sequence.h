// The samples of one epoch in a row, such that those of a block lie together. Saved Loader states
// rely on this order, so it must never change.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "exec/sampling/interleaving.h"
#include "exec/sampling/permutation.h"
#include "exec/sampling/request.h"

namespace headrace {

// Each source's blocks form a ring, in an order that only the seed decides. An epoch goes on round
// the ring from where the last one ended, and shuffles the blocks that it covers. So no sample
// comes again before all others of its source have come, whatever the length of an epoch.
class BlockSequence {
 public:
  struct Entry : SourceRecord {
    int64_t turn = 0;  // how often this epoch has passed the ring's start before it
  };

  struct Epoch {
    int64_t number = 0, samples = 0;
    uint64_t samples_before = 0;
  };

  // A source without blocks has its single records shuffled.
  BlockSequence(const std::vector<DataSet::Source>& sources, const Epoch& epoch, uint64_t seed,
                bool shuffle);

  Entry operator()(int64_t index);

 private:
  struct Ring {
    int64_t size = 0, block_size = 1;
    int64_t first = 0, count = 0;  // the epoch's part
    uint64_t turns_before = 0, key = 0;
    bool is_estimated = false;
    std::optional<BlockPermutation> blocks;
    std::vector<int64_t> ends;                  // of blocks that differ in size, round the ring
    std::map<int64_t, BlockPermutation> turns;  // recent ones

    int64_t shuffled(int64_t turn, int64_t place);
  };

  Interleaving interleaving_;
  std::vector<Ring> rings_;
};

std::vector<double> weights_of(const std::vector<DataSet::Source>& sources);

}  // namespace headrace
