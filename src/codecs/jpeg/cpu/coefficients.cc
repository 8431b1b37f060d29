#include "codecs/jpeg/cpu/coefficients.h"

#include <algorithm>
#include <cstring>

#include "codecs/jpeg/cpu/bit_stream.h"
#include "codecs/jpeg/cpu/lanes.h"

namespace headrace::codecs::jpeg_cpu {
namespace {

struct Lane {
  Cursor<int16_t> cursor;  // its output is the current block
  const int16_t* out_limit;
};

struct ValueWalker {
  const ValueTables& tables;
  const uint8_t* stream;

  bool may_go_on(const Cursor<int16_t>& /*at*/, const Lane& /*lane*/) const { return true; }

  bool step(Cursor<int16_t>& at, uint64_t& next, const Lane& lane) const {
    const State& state = tables.state(at.state);
    const ValueEntry& entry = tables.look_up(state, next);
    const size_t normal = state.normal;
    if (const size_t bits = entry.bits; bits != 0) [[likely]] {
      at.state = normal + entry.advance;
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): it is a number
      at.out[tables.place(normal + entry.first_offset)] = entry.first_value;
      at.out[tables.place(normal + entry.second_offset)] = entry.second_value(next);
      at.position += bits;
      next <<= bits;
    } else {
      next = peek(stream, at.position);
      const Symbol symbol = read_symbol(tables.code_at(state), next);
      at.state = normal + symbol.advance;
      at.out[tables.place(at.state - 1)] = static_cast<int16_t>(symbol.value(next));
      at.position += symbol.bits();
      next = peek(stream, at.position);
    }
    at.out += tables.state(at.state).output;
    return at.out != lane.out_limit;
  }
};

// The sum of the DC differences of every `stride`th block.
HEADRACE_WALK uint32_t sum_dc(const ValueTables& tables, uint32_t pair, const HuffmanCode& code,
                              const uint8_t* stream, std::span<const uint32_t> starts,
                              size_t stride) {
  const State state = tables.lone_dc_state(pair);
  uint32_t sum = 0;
  for (size_t block = 0; block < starts.size(); block += stride) {
    const uint64_t next = peek(stream, starts[block]);
    const ValueEntry& entry = tables.look_up(state, next);
    sum += entry.bits != 0 ? entry.second_value(next) : read_symbol(code, next).value(next);
  }
  return sum;
}

}  // namespace

CoefficientReader::CoefficientReader(const PlannedImage& image, const uint8_t* stream,
                                     std::span<const uint32_t> starts, size_t expected_bits)
    : image_(image),
      scan_(image.plan.scan),
      stream_(stream),
      starts_(starts),
      tables_(std::make_unique<ValueTables>(image, expected_bits)) {}

void CoefficientReader::read(uint32_t first_block, std::span<int16_t> out) {
  const uint32_t end_block = first_block + out.size() / kBlockSize;
  std::memset(out.data(), 0, out.size_bytes());
  read_differences(first_block, end_block, out.data());
  add_dc_of_skipped_blocks(first_block);
  resolve_dc(end_block, out.data());
}

void CoefficientReader::read_differences(uint32_t first_block, uint32_t end_block,
                                         int16_t* out) const {
  // Lanes get equal shares of the bits, so that they finish together, and end with an interval.
  const uint32_t share = (starts_[end_block] - starts_[first_block]) / kLanes + 1;
  std::array<Lane, 64> lanes;
  for (uint32_t block = first_block; block < end_block;) {
    size_t count = 0;
    for (; count < lanes.size() && block < end_block; ++count) {
      const uint32_t in_interval = scan_.blocks_per_interval - block % scan_.blocks_per_interval;
      const auto ahead = starts_.subspan(block, std::min(in_interval, end_block - block));
      const uint32_t blocks = std::ranges::lower_bound(ahead, ahead[0] + share) - ahead.begin();
      int16_t* first = out + size_t{block - first_block} * kBlockSize;
      lanes[count] = {.cursor = {ahead[0], tables_->state_at_block(block), first},
                      .out_limit = first + size_t{blocks} * kBlockSize};
      block += blocks;
    }
    walk_all(ValueWalker{*tables_, stream_}, std::span(lanes.data(), count));
  }
}

void CoefficientReader::add_dc_of_skipped_blocks(uint32_t end_block) {
  const uint32_t restart = end_block - end_block % scan_.blocks_per_interval;
  if (restart >= next_block_) {
    next_block_ = restart;
    dc_ = {};
  }
  const auto skipped = starts_.subspan(next_block_, end_block - next_block_);
  for (uint32_t i = 0; i < scan_.blocks_per_mcu && !skipped.empty(); ++i) {
    const uint32_t pair = pair_of(scan_, i);
    dc_[component_of(scan_, i)] += sum_dc(*tables_, pair, image_.coding.codes[pair].dc, stream_,
                                          skipped.subspan(i), scan_.blocks_per_mcu);
  }
  next_block_ = end_block;
}

void CoefficientReader::resolve_dc(uint32_t end_block, int16_t* out) {
  for (uint32_t into_interval = next_block_ % scan_.blocks_per_interval; next_block_ < end_block;) {
    if (into_interval == scan_.blocks_per_interval) {
      into_interval = 0;
      dc_ = {};
    }
    for (uint32_t i = 0; i < scan_.blocks_per_mcu; ++i, out += kBlockSize) {
      *out = static_cast<int16_t>(dc_[component_of(scan_, i)] += *out);
    }
    into_interval += scan_.blocks_per_mcu;
    next_block_ += scan_.blocks_per_mcu;
  }
}

}  // namespace headrace::codecs::jpeg_cpu
