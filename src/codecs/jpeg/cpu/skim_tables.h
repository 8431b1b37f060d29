// Tables for passing over symbols without reading their values, as many at once as are in view.
#pragma once

#include <cstddef>
#include <cstdint>

#include "codecs/jpeg/cpu/automaton.h"

namespace headrace::codecs::jpeg_cpu {

struct SkimEntry {
  uint8_t bits, advance;
};

constexpr uint32_t kWidestSkimTable = 12;

// A walker's output moves by one for each block.
class SkimTables : public Automaton<SkimEntry, 2 << kWidestSkimTable> {
 public:
  SkimTables(const PlannedImage& image, size_t expected_bits);
};

}  // namespace headrace::codecs::jpeg_cpu
