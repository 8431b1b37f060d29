// Tables for reading coefficients, up to two at once.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "codecs/jpeg/cpu/automaton.h"

namespace headrace::codecs::jpeg_cpu {

// Two coefficients; an entry that has fewer writes zeros where zeros are.
struct alignas(8) ValueEntry {
  // The second's value may run on past the index. But its sign is in view, which makes the value a
  // constant plus the entry's bits as a number.
  int16_t second_value(uint64_t next) const { return static_cast<int16_t>((next >> shift) + bias); }

  uint8_t bits, advance;
  uint8_t first_offset, second_offset;  // from the state's coefficient
  int8_t first_value;
  uint8_t shift;  // 64 - bits
  uint16_t bias;
};

constexpr uint32_t kWidestValueTable = 11;

// A walker's output moves by a block's coefficients for each block.
class ValueTables : public Automaton<ValueEntry, 3 << kWidestValueTable> {
 public:
  ValueTables(const PlannedImage& image, size_t expected_bits);

  // Where the coefficient of a state lies in a block.
  size_t place(size_t state) const { return places_[state]; }

  // Has the DC symbol alone, as its second coefficient.
  const State& lone_dc_state(uint32_t pair) const { return lone_dc_states_[pair]; }

 private:
  std::array<uint8_t, kMostStates> places_;
  std::array<State, kMostComponents> lone_dc_states_;
};

}  // namespace headrace::codecs::jpeg_cpu
