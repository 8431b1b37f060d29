#include "codecs/jpeg/cpu/index.h"

#include <algorithm>
#include <array>
#include <memory>

#include "codecs/jpeg/cpu/skim.h"

namespace headrace::codecs::jpeg_cpu {
namespace {

// Long enough to make up for the search at its start, and short enough for its notes to stay
// cached.
constexpr size_t kMostBitsInPiece = 1 << 17, kMostBlocksInPiece = 1 << 13;

class Indexer {
 public:
  Indexer(const PlannedImage& image, BitStream& stream, std::span<uint32_t> starts,
          double bits_per_block)
      : scan_(image.plan.scan),
        stream_(stream),
        starts_(starts),
        bits_per_block_(bits_per_block),
        tables_(std::make_unique<SkimTables>(image, bits_per_block * scan_.blocks_needed)) {}

  bool index() {
    if (scan_.intervals_needed >= kLanes) return index_intervals_together();
    for (uint32_t interval = 0; interval < scan_.intervals_needed; ++interval) {
      if (!enter(interval) || !index_in_pieces()) return false;
    }
    return true;
  }

 private:
  bool enter(uint32_t interval) {
    if (interval > 0) {
      stream_.extend_to_marker();
      if (!stream_.pass_restart_marker(interval - 1)) return false;
    }
    known_ = interval * scan_.blocks_per_interval;
    end_block_ = std::min(scan_.blocks_needed, known_ + scan_.blocks_per_interval);
    starts_[known_] = stream_.bits();
    return true;
  }

  // For the next blocks, which must end within the interval.
  SkimLane lane_for(uint32_t blocks) {
    const size_t most_bits = starts_[known_] + size_t{blocks} * kBlockSize * kLongestSymbol;
    if (stream_.bits() < most_bits) stream_.extend_to(most_bits);
    uint32_t* notes = &starts_[known_ + 1];
    return {.cursor = {starts_[known_], tables_->state_at_block(known_), notes},
            .limit = stream_.bits(),
            .out_limit = notes + blocks};
  }

  bool index_intervals_together() {
    constexpr uint32_t kAtOnce = 48;
    std::array<SkimLane, kAtOnce> lanes;
    std::array<uint32_t, kAtOnce> interval_starts;
    for (uint32_t first = 0; first < scan_.intervals_needed; first += kAtOnce) {
      const uint32_t count = std::min(kAtOnce, scan_.intervals_needed - first);
      for (uint32_t i = 0; i < count; ++i) {
        if (!enter(first + i)) return false;
        interval_starts[i] = starts_[known_];
        lanes[i] = lane_for(end_block_ - known_);
      }
      if (!skim_blocks(*tables_, stream_.data(), {lanes.data(), count})) return false;
      // Each lane has put its end where the next starts, but padding comes between.
      for (uint32_t i = 0; i < count; ++i) {
        starts_[(first + i) * scan_.blocks_per_interval] = interval_starts[i];
      }
    }
    return true;
  }

  bool index_in_pieces() {
    while (known_ < end_block_) {
      const uint32_t first_block = known_, piece_bits = prepare_pieces();
      if (piece_bits == 0) return skim_alone(end_block_ - known_);
      if (!skim_pieces(piece_bits) || !skim_alone(1)) return false;  // a block may span all pieces
      bits_per_block_ = 1. * (starts_[known_] - starts_[first_block]) / (known_ - first_block);
    }
    return true;
  }

  // Extends the stream for a piece per lane, and returns their length: 0 if too short to gain from.
  uint32_t prepare_pieces() {
    const size_t blocks = std::min((end_block_ - known_) / kLanes, kMostBlocksInPiece);
    const size_t wanted = std::min<size_t>(blocks * bits_per_block_, kMostBitsInPiece);
    // No lane may see the stream's end, where it would find flaws.
    const size_t taken = starts_[known_] + kOvershootBits + kBitsInView;
    stream_.extend_to(taken + kLanes * wanted);
    if (stream_.bits() < taken) return 0;
    const size_t bits = std::min(wanted, (stream_.bits() - taken) / kLanes);
    // A guess takes longer to come right if it must also find its place in the MCU.
    return bits < 256 * scan_.period * scan_.period ? 0 : bits;
  }

  // Lanes start at even distances, each as if the next block began there. Huffman codes soon put a
  // wrong guess right, and from the first start that a lane shares with the truth, all its are
  // true.
  bool skim_pieces(uint32_t piece_bits) {
    const size_t room = (piece_bits + kOvershootBits) / 2 + 2;
    if (kLanes * room > notes_size_) {
      notes_size_ = kLanes * room;
      notes_ = std::make_unique_for_overwrite<uint32_t[]>(notes_size_);
    }
    const uint32_t first_block = known_;
    std::array<SkimLane, kLanes> lanes;
    for (size_t i = 0; i < kLanes; ++i) {
      const uint32_t start = notes_[i * room] = starts_[known_] + i * piece_bits;
      lanes[i] = {.cursor = {start, tables_->state_at_block(known_), &notes_[i * room + 1]},
                  .limit = start + piece_bits};
    }
    skim_to_limits(*tables_, stream_.data(), lanes);
    std::ranges::sort(lanes, {}, &SkimLane::limit);

    for (size_t i = 0; i < kLanes; ++i) {
      const uint32_t* notes = &notes_[i * room];
      const uint32_t* sound = lanes[i].flaw != nullptr ? lanes[i].flaw : notes;
      if (!adopt({sound, lanes[i].cursor.out}, first_block + (sound - notes))) return false;
    }
    return true;
  }

  // Skims on alone until it meets one of a lane's block starts, and then takes over the rest. The
  // lane took the first for that of `guessed_block`, which need be right only up to a period.
  bool adopt(std::span<const uint32_t> guesses, uint32_t guessed_block) {
    const uint32_t first_block = known_;
    while (known_ < end_block_) {
      const size_t i = std::ranges::lower_bound(guesses, starts_[known_]) - guesses.begin();
      if (i == guesses.size()) break;
      if (guesses[i] == starts_[known_] &&
          (guessed_block + i) % scan_.period == known_ % scan_.period) {
        const uint32_t count = std::min<size_t>(guesses.size() - i - 1, end_block_ - known_);
        std::ranges::copy(guesses.subspan(i + 1, count), &starts_[known_] + 1);
        known_ += count;
        break;
      }
      // In growing strides: in an image that repeats itself, they may never meet.
      if (!skim_alone(3 + (known_ - first_block) / 4)) return false;
    }
    return true;
  }

  bool skim_alone(uint32_t blocks) {
    blocks = std::min(blocks, end_block_ - known_);
    if (blocks == 0) return true;
    SkimLane lane = lane_for(blocks);
    known_ += blocks;
    return skim_blocks(*tables_, stream_.data(), {&lane, 1});
  }

  const ScanLayout& scan_;
  BitStream& stream_;
  std::span<uint32_t> starts_;
  double bits_per_block_;  // as expected of what comes next
  std::unique_ptr<const SkimTables> tables_;

  uint32_t known_ = 0;      // the last block whose start is known
  uint32_t end_block_ = 0;  // of its interval
  std::unique_ptr<uint32_t[]> notes_;
  size_t notes_size_ = 0;
};

}  // namespace

bool index_blocks(const PlannedImage& image, BitStream& stream, std::span<uint32_t> starts,
                  double bits_per_block) {
  return Indexer(image, stream, starts, bits_per_block).index();
}

}  // namespace headrace::codecs::jpeg_cpu
