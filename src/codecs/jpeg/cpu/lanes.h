// Walks several parts of a stream in turns. A step waits a dozen cycles for the one before it, and
// those of the other lanes fill that time.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "codecs/jpeg/cpu/automaton.h"
#include "codecs/jpeg/cpu/bit_stream.h"

// For a function that holds a whole walk. On x86 the decoder needs AVX2, which comes with these.
#ifdef __x86_64__
#define HEADRACE_WALK __attribute__((flatten, noinline, target("bmi,bmi2,popcnt")))
#else
#define HEADRACE_WALK __attribute__((flatten, noinline))
#endif

namespace headrace::codecs::jpeg_cpu {

// With more, the cursors would not fit the registers.
constexpr size_t kLanes = 3;

template <class Output>
struct Cursor {
  size_t position;  // in bits
  size_t state;
  Output* out;
};

// Returns the first lane to finish. A lane has a `cursor`, and a walker has:
//   stream                     what the positions are in
//   may_go_on(cursor, lane)    asked before every few steps
//   step(cursor, next, lane)   takes its bits from `next`, and returns whether to go on
template <class Walker, class Lane, size_t... kLane>
HEADRACE_WALK size_t walk_together(const Walker walker, Lane* lanes,
                                   std::index_sequence<kLane...>) {
  std::array cursors{lanes[kLane].cursor...};  // copies, which can live in registers
  size_t finished = 0;
  const auto goes_on = [&](bool more, size_t lane) {
    if (!more) finished = lane;
    return more;
  };
  while ((goes_on(walker.may_go_on(cursors[kLane], lanes[kLane]), kLane) && ...)) {
    std::array next{peek(walker.stream, cursors[kLane].position)...};
    const auto step_all = [&] {
      return (goes_on(walker.step(cursors[kLane], next[kLane], lanes[kLane]), kLane) && ...);
    };
    static_assert(kStepsPerPeek == 3);
    if (!step_all() || !step_all() || !step_all()) break;
  }
  ((lanes[kLane].cursor = cursors[kLane]), ...);
  return finished;
}

// Walks each lane to its end, `kAtOnce` at a time, and leaves them in the order they finished in.
template <size_t kAtOnce = kLanes, class Walker, class Lane>
void walk_all(const Walker& walker, std::span<Lane> lanes) {
  for (; lanes.size() >= kAtOnce; lanes = lanes.subspan(1)) {
    const size_t finished =
        walk_together(walker, lanes.data(), std::make_index_sequence<kAtOnce>());
    std::swap(lanes[0], lanes[finished]);
  }
  if constexpr (kAtOnce > 1) walk_all<kAtOnce - 1>(walker, lanes);
}

}  // namespace headrace::codecs::jpeg_cpu
