// The operators that the graph inserts by itself, to move data between devices.
#pragma once

#include <span>

#include "op/batch.h"
#include "op/schema.h"

namespace headrace {

const OpSchema& upload_schema();
const OpSchema& download_schema();

// Makes a GPU output contiguous and the user's own; costs nothing if it already is.
const OpSchema& pack_schema();

// Allocates a GPU output that every sample has declared, and queues a copy into it from `sources`,
// which has an address in GPU memory for each sample.
void fill_gpu_output(Batch& batch, int output, std::span<const void* const> sources);

}  // namespace headrace
