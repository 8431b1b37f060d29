// The vector loop of a reduction on the CPU.
#pragma once

#include <cstdint>

#include "core/dtype.h"
#include "kernels/reduce/fold.h"

namespace headrace::kernels {

// Folds each column of a packed matrix into its total. Only squares read `centres`.
using FoldRows = void (*)(const void* in, int64_t rows, int64_t columns, const float* centres,
                          double* totals);

// Null if this CPU has no loop for the type.
FoldRows find_fold_rows(DType in, Fold fold);

}  // namespace headrace::kernels
