// How the ranks share out an epoch. Positions count samples in the epoch's one global order.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

namespace headrace {

// Saved Loader states rely on these steps, so they must never change.
struct EpochSharding {
  struct Step {
    int64_t first;  // this rank's first position
    int64_t size;   // of this rank's batch
    int64_t end;    // all ranks together have then had the positions before this
    int64_t start;  // and had had those before this

    bool operator==(const Step&) const = default;
  };

  int64_t samples, batch_size, rank, world_size;
  bool drop_last, equal_steps;

  // This rank's step for the positions from `start` on, unless its epoch has ended.
  std::optional<Step> step_from(int64_t start) const {
    const int64_t whole = batch_size * world_size, left = samples - start;
    if (left < (drop_last ? whole : 1)) return std::nullopt;

    int64_t taken = std::min(left, whole);
    // Leave a sample for each rank in the last step, rather than repeat any.
    const bool is_last_short = !drop_last && left > taken && left - taken < world_size;
    if (equal_steps && is_last_short && left >= 2 * world_size) taken = left - world_size;

    const int64_t each = taken / world_size, extra = taken % world_size;
    const int64_t size = each + (rank < extra);
    if (size > 0)
      return Step{start + rank * each + std::min(rank, extra), size, start + taken, start};
    if (equal_steps) return Step{start + rank, 1, start + taken, start};  // wraps around
    return std::nullopt;
  }

  int64_t num_steps() const {
    const int64_t whole = batch_size * world_size;
    return samples / whole + (!drop_last && samples % whole > (equal_steps ? 0 : rank));
  }
};

}  // namespace headrace
