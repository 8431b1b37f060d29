// Inlining that does not depend on the optimiser.
#pragma once

#define DALI_FORCEINLINE inline __attribute__((always_inline))
