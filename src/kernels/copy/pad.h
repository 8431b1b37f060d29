// The part of a copy on the CPU that writes padding.
#pragma once

#include "kernels/copy/plan.h"

namespace headrace::kernels {

// Fills the output outside [begin, end) of each of the plan's first `axes` axes.
void write_padding(const CopyJob& job, const CopyPlan& plan, int axes);

}  // namespace headrace::kernels
