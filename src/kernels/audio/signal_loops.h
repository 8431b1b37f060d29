// Vector loops over the floats of a signal, on the CPU.
#pragma once

#include <cstdint>

#include "kernels/audio/decibels.h"

namespace headrace::kernels {

void decibels_loop(const float* in, float* out, int64_t count, const DecibelParams& params,
                   float reference);

// out[i] = in[i] - coefficient * in[i - 1]; `in[-1]` is read too.
void preemphasis_loop(const float* in, float* out, int64_t count, float coefficient);

// The sum of the squares of each of `chunks` runs of `length` elements, a multiple of 16.
void energies_loop(const float* in, int64_t chunks, int length, double* energies);

}  // namespace headrace::kernels
