// Assembles an output from boxes of inputs on a background. Each byte is written once.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/common/job.h"

namespace headrace::kernels {

struct Collage {
  struct Patch {
    Box box;       // of the output, and inside it
    View source;   // with the output's type and rank; without a type, the background shows
    Shape origin;  // of the box in the source
  };

  // Elements of the output's type, on the host. They broadcast to the output by NumPy's rule.
  struct Background {
    std::vector<uint8_t> bytes = std::vector<uint8_t>(sizeof(uint64_t));
    Shape shape;
  };

  // Adds all of `source`, with its first element at `start`.
  void place(const View& source, const Shape& start) {
    patches.push_back({{start, source.shape}, source, Shape::filled(source.rank(), 0)});
  }
  void place(const View& source) { place(source, Shape::filled(source.rank(), 0)); }

  std::vector<Patch> patches;  // later ones cover earlier ones
  Background background;
};

// These do not use the job's input.
void assemble(const Job<Collage>& job);
void assemble_batch(GpuQueue& gpu, std::span<const Job<Collage>> jobs);

}  // namespace headrace::kernels
