// Walks over the blocks of one piece of the stream: to find where it ends, or to record them.
#pragma once

#include <algorithm>
#include <cstdint>

#include "codecs/jpeg/gpu/bits.h"
#include "codecs/jpeg/gpu/huffman.h"
#include "codecs/jpeg/gpu/job.h"

namespace headrace::codecs::jpeg_gpu {

// A walk ends, and stays within kOverhangWords of its piece, whatever the stream holds and wherever
// it starts.
class Walker {
 public:
  // `bits` and `tables` are the job's own, or copies in faster memory.
  HEADRACE_HOST_DEVICE Walker(const Job& job, Bits bits, const TableSet* tables)
      : bits_(bits),
        tables_(tables),
        interval_ends_(job.interval_ends),
        intervals_(job.plan.scan.intervals_needed),
        stream_bits_(job.stream_bits()),
        block_pairs_(job.plan.scan.block_pairs),
        period_(job.plan.scan.period),
        flat_bits_(job.plan.scan.flat_bits) {}

  // Right for the first piece, and as good as any for the others.
  HEADRACE_HOST_DEVICE static Cursor guess_entry() { return {}; }

  HEADRACE_HOST_DEVICE Piece skim(uint32_t piece, Cursor entry) const {
    const uint32_t end = end_of(piece);
    BlockCounter counter;
    const Start first = skip_flat_area({entry.position(piece), entry.phase()}, end, counter);
    const Start next = walk(first, end, counter);
    return {
        entry, {piece + 1, next.position, next.phase}, static_cast<uint16_t>(counter.blocks), 1};
  }

  // Tells `visitor` of what it meets; see BlockCounter.
  template <class Visitor>
  HEADRACE_HOST_DEVICE void visit(uint32_t piece, Cursor entry, Visitor& visitor) const {
    walk({entry.position(piece), entry.phase()}, end_of(piece), visitor);
  }

 private:
  struct BlockCounter {
    uint32_t blocks = 0;

    // The interval in which the walk starts, and each that it enters later.
    HEADRACE_HOST_DEVICE void start_in(uint32_t /*interval*/) {}
    HEADRACE_HOST_DEVICE void restart(uint32_t /*interval*/) {}

    // `next` is the 32 bits from `position` on. False ends the walk.
    HEADRACE_HOST_DEVICE bool block(uint32_t /*position*/, uint32_t /*next*/,
                                    const DcTable& /*dc*/) {
      ++blocks;
      return true;
    }

    // The last block has an invalid code, or runs over the end of its interval.
    HEADRACE_HOST_DEVICE void flaw() {}
  };

  // How far a block has been read: its last coefficient, times Hop::kCoefficient.
  static constexpr int kBeforeDc = -Hop::kCoefficient;
  static constexpr int kComplete = (kBlockSize - 1) * Hop::kCoefficient;
  static constexpr int kNearlyComplete = kComplete - Hop::kReach * Hop::kCoefficient;

  // Of a block, in the whole stream.
  struct Start {
    uint32_t position, phase;

    bool operator==(const Start&) const = default;
  };

  struct Place {
    uint32_t position, phase;
    uint32_t interval, interval_end;
  };

  HEADRACE_HOST_DEVICE uint32_t end_of(uint32_t piece) const {
    return std::min((piece + 1) * kPieceBits, stream_bits_);
  }

  HEADRACE_HOST_DEVICE uint32_t interval_at(uint32_t position) const {
    uint32_t low = 0;
    for (uint32_t high = intervals_ - 1; low < high;) {
      const uint32_t middle = (low + high) / 2;
      if (interval_ends_[middle] > position) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }

  // Returns the first block that starts at or after `end`.
  template <class Visitor>
  HEADRACE_HOST_DEVICE Start walk(Start entry, uint32_t end, Visitor& visitor) const {
    if (entry.position >= end) return entry;
    const uint32_t interval = interval_at(entry.position);
    Place at{entry.position, entry.phase, interval, interval_ends_[interval]};
    visitor.start_in(interval);

    // In a loop over a block's symbols, the threads of a warp would wait for the longest of their
    // blocks. So a turn is a few hops without a branch, and all that is rarer comes between turns.
    const TableSet* tables = tables_;
    int progress = kComplete;
    uint32_t clear_until = 0;  // no piece or interval ends before this
    for (;;) {
      if (progress >= kComplete && at.position >= clear_until) {
        if (!pass_interval_ends(at, visitor) || at.position >= end) break;
        clear_until = std::min(end, at.interval_end - 7);
      }
      const BitWindow window(bits_, at.position);
      if (progress >= kComplete) {
        tables = tables_ + (block_pairs_ >> (2 * at.phase) & 3);
        if (!visitor.block(at.position, window.peek(), tables->dc)) break;
        at.phase = at.phase + 1 == period_ ? 0 : at.phase + 1;
        progress = kBeforeDc;
      }
      if (take_hops(window, *tables, at.position, progress)) continue;

      const uint32_t next = peek(at.position);
      const Step step = progress == kBeforeDc ? tables->dc.look_up(next) : tables->ac.look_up(next);
      if (step.advance() == Step::kInvalid) visitor.flaw();
      at.position += step.bits();
      progress += static_cast<int>(step.advance()) * Hop::kCoefficient;
    }
    return {at.position, at.phase};
  }

  // Stops at the end of the block. False if it is stuck before a symbol that no hop takes.
  HEADRACE_HOST_DEVICE static bool take_hops(BitWindow window, const TableSet& tables,
                                             uint32_t& position, int& progress) {
    constexpr int kHops = 4;
    static_assert((kHops - 1) * Hop::kMostBits + Hop::kViewBits <= 64);
    int sum = progress;
    uint32_t hop = 0;
    HEADRACE_UNROLL
    for (int i = 0; i < kHops; ++i) {
      const uint16_t* hops = sum < kNearlyComplete ? tables.hops : tables.last_hops;
      if (i == 0 && sum == kBeforeDc) hops = tables.first_hops;
      const bool is_in_block = i == 0 || static_cast<uint32_t>(sum) < kComplete;
      hop = is_in_block ? hops[window.peek() >> (32 - Hop::kViewBits)] : 0;
      window.skip(hop);
      sum += static_cast<int>(hop);
      if (i == 0 && sum >= kComplete) break;  // in a smooth area all threads do, and save the rest
    }
    position += sum & (Hop::kCoefficient - 1);
    progress = sum & -Hop::kCoefficient;
    return hop != 0 || sum >= kComplete;
  }

  HEADRACE_HOST_DEVICE uint32_t peek(uint32_t position) const {
    return BitWindow(bits_, position).peek();
  }

  // Moves on to the next interval if only padding is left of this one. That puts a walk from a
  // wrong guess right, too. False at the end of the stream.
  template <class Visitor>
  HEADRACE_HOST_DEVICE bool pass_interval_ends(Place& at, Visitor& visitor) const {
    for (;;) {
      const auto left = static_cast<int32_t>(at.interval_end - at.position);
      // Padding is all ones, and no code is.
      if (left >= 8 || (left > 0 && ~peek(at.position) >> (32 - left) != 0)) return true;
      if (left < 0) visitor.flaw();
      at.position = at.interval_end;
      at.phase = 0;
      if (++at.interval == intervals_) return false;
      at.interval_end = interval_ends_[at.interval];
      visitor.restart(at.interval);
    }
  }

  // An area of one colour repeats a few bits, in which a wrong guess may never fall into step. The
  // right start then has to be handed through piece by piece, so such pieces must be quick: if one
  // repeat brings the walk back to the same phase, so will all the others.
  HEADRACE_HOST_DEVICE Start skip_flat_area(Start entry, uint32_t end,
                                            BlockCounter& counter) const {
    if (flat_bits_ == 0 || entry.position + flat_bits_ >= end) return entry;
    BitReader earlier(bits_, entry.position), later(bits_, entry.position + flat_bits_);
    for (; later.position() < end; earlier.skip(32), later.skip(32)) {
      if (earlier.peek() != later.peek()) return entry;
    }
    if (interval_ends_[interval_at(entry.position)] < end + 8) return entry;

    BlockCounter once;
    const Start again{entry.position + flat_bits_, entry.phase};
    if (walk(entry, again.position, once) != again) return entry;
    const uint32_t repeats = (end - entry.position) / flat_bits_;
    counter.blocks += repeats * once.blocks;
    return {entry.position + repeats * flat_bits_, entry.phase};
  }

  Bits bits_;
  const TableSet* tables_;
  const uint32_t* interval_ends_;
  uint32_t intervals_, stream_bits_;
  uint32_t block_pairs_, period_, flat_bits_;
};

// The visitor of the last walk, when entries are right and blocks have their numbers.
class BlockRecorder {
 public:
  HEADRACE_HOST_DEVICE BlockRecorder(const Job& job, uint32_t first_block)
      : scan_(job.plan.scan),
        starts_(job.block_starts),
        block_(first_block),
        block_in_mcu_(first_block % scan_.blocks_per_mcu) {}

  HEADRACE_HOST_DEVICE bool valid() const { return valid_; }
  HEADRACE_HOST_DEVICE DcSums sums() const {
    return {{static_cast<uint16_t>(sums_[0]), static_cast<uint16_t>(sums_[1]),
             static_cast<uint16_t>(sums_[2])},
            restarted_};
  }

  HEADRACE_HOST_DEVICE void start_in(uint32_t interval) {
    if (block_ < interval * scan_.blocks_per_interval) valid_ = false;
    end_block_ = std::min(scan_.blocks_needed, (interval + 1) * scan_.blocks_per_interval);
  }

  HEADRACE_HOST_DEVICE void restart(uint32_t interval) {
    start_in(interval);
    sums_[0] = sums_[1] = sums_[2] = 0;
    restarted_ = true;
  }

  HEADRACE_HOST_DEVICE bool block(uint32_t position, uint32_t next, const DcTable& dc) {
    if (block_ >= end_block_) {
      if (end_block_ < scan_.blocks_needed) valid_ = false;  // the interval has too many
      return false;
    }
    const Step step = dc.look_up(next);
    const uint32_t component = scan_.block_components >> (2 * block_in_mcu_) & 3;
    uint32_t sum = step.value(next);
    HEADRACE_UNROLL
    for (uint32_t c = 0; c < kMostComponents; ++c) {  // an index would take them out of registers
      if (c == component) sum = sums_[c] += sum;
    }
    if (const uint32_t kept = block_ - scan_.first_kept_block; kept < scan_.kept_blocks) {
      starts_[kept] = {position, static_cast<uint16_t>(sum), static_cast<uint8_t>(step.bits()),
                       restarted_};
    }
    ++block_;
    block_in_mcu_ = block_in_mcu_ + 1 == scan_.blocks_per_mcu ? 0 : block_in_mcu_ + 1;
    return true;
  }

  HEADRACE_HOST_DEVICE void flaw() { valid_ = false; }

 private:
  ScanLayout scan_;
  BlockStart* starts_;
  uint32_t block_, block_in_mcu_, end_block_ = 0;
  uint32_t sums_[kMostComponents] = {};
  bool restarted_ = false, valid_ = true;
};

// The sums over two runs of blocks, one after the other.
struct JoinDcSums {
  HEADRACE_HOST_DEVICE DcSums operator()(DcSums first, DcSums second) const {
    if (second.restarted != 0) return second;
    HEADRACE_UNROLL
    for (int c = 0; c < kMostComponents; ++c) first.sums[c] += second.sums[c];
    return first;
  }
};

}  // namespace headrace::codecs::jpeg_gpu
