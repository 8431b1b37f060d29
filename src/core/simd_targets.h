// The instruction sets that Highway compiles for. Each is another compile, so the list is short.
// Include this before any of Highway's headers.
#pragma once

#ifdef __aarch64__
// Only NEON, which every such CPU has. SVE's vectors cannot be members or fill arrays, and on Grace
// and Graviton 4 they are no wider.
#define HWY_DISABLED_TARGETS (HWY_NEON - 1)  // better targets have lower bits
// Turns dispatch off. With it, Highway 1.0 marks its functions as needing AES, and GCC then cannot
// inline them into implicit constructors.
#define TOOLCHAIN_MISS_SYS_AUXV_H
#else
#ifndef HEADRACE_X86_TARGETS
#define HEADRACE_X86_TARGETS (HWY_AVX2 | HWY_AVX3)
#endif
#define HWY_DISABLED_TARGETS (~(HEADRACE_X86_TARGETS | HWY_EMU128 | HWY_SCALAR))
#endif

// Whether the target that is being compiled has vectors. They then have a fixed number of 128-bit
// blocks, a fused MulAdd and rounding to half precision. Other targets take a kernel's plain loop.
#define HEADRACE_HAS_VECTORS (HWY_TARGET != HWY_EMU128 && HWY_TARGET != HWY_SCALAR)
