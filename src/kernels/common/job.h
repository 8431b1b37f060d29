// One sample's work for a kernel.
#pragma once

#include "core/tensor.h"

namespace headrace {

class GpuQueue;

namespace kernels {

// A kernel `name` comes as a pair:
//   void name(const Job<Params>&);                               // one sample, on the CPU
//   void name_batch(GpuQueue&, std::span<const Job<Params>>);    // all samples, on the GPU
// The jobs of a batch agree on types, ranks and layouts, and any of them may be empty.
template <class Params>
struct Job {
  View in, out;
  Params params;
};

}  // namespace kernels
}  // namespace headrace
