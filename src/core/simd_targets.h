// The instruction sets that Highway compiles for. Each is another compile, so the list is short.
// Include this before any of Highway's headers.
#pragma once

#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL)
