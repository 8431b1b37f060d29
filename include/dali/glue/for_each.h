// Preprocessor loops, for static_switch.h.
#pragma once

#include "dali/glue/config.h"

// Removes one pair of parentheses, if there is one.
#define HEADRACE_UNWRAP(x) HEADRACE_DROP_MARK(HEADRACE_MARK x)
#define HEADRACE_MARK(...) HEADRACE_MARK __VA_ARGS__
#define HEADRACE_DROP_MARK(...) HEADRACE_DROP_MARK_(__VA_ARGS__)
#define HEADRACE_DROP_MARK_(...) NO_##__VA_ARGS__
#define NO_HEADRACE_MARK

// clang-format off

// F(a, b, c, x) for each x of up to 24.
#define HEADRACE_EACH(F, a, b, c, ...) \
  HEADRACE_JOIN(HEADRACE_EACH_, HEADRACE_COUNT(__VA_ARGS__))(F, a, b, c, __VA_ARGS__)

#define HEADRACE_COUNT(...) HEADRACE_COUNT_(__VA_ARGS__, \
  24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define HEADRACE_COUNT_(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, \
  count, ...) count

#define HEADRACE_EACH_1(F, a, b, c, x) F(a, b, c, x)
#define HEADRACE_EACH_2(F, a, b, c, x, ...) F(a, b, c, x) HEADRACE_EACH_1(F, a, b, c, __VA_ARGS__)
#define HEADRACE_EACH_3(F, a, b, c, x, ...) F(a, b, c, x) HEADRACE_EACH_2(F, a, b, c, __VA_ARGS__)
#define HEADRACE_EACH_4(F, a, b, c, x, ...) F(a, b, c, x) HEADRACE_EACH_3(F, a, b, c, __VA_ARGS__)
#define HEADRACE_EACH_5(F, a, b, c, x, ...) F(a, b, c, x) HEADRACE_EACH_4(F, a, b, c, __VA_ARGS__)
#define HEADRACE_EACH_6(F, a, b, c, x, ...) F(a, b, c, x) HEADRACE_EACH_5(F, a, b, c, __VA_ARGS__)
#define HEADRACE_EACH_7(F, a, b, c, x, ...) F(a, b, c, x) HEADRACE_EACH_6(F, a, b, c, __VA_ARGS__)
#define HEADRACE_EACH_8(F, a, b, c, x, ...) F(a, b, c, x) HEADRACE_EACH_7(F, a, b, c, __VA_ARGS__)
#define HEADRACE_EACH_9(F, a, b, c, x, ...) F(a, b, c, x) HEADRACE_EACH_8(F, a, b, c, __VA_ARGS__)
#define HEADRACE_EACH_10(F, a, b, c, x, ...) F(a, b, c, x) HEADRACE_EACH_9(F, a, b, c, __VA_ARGS__)
#define HEADRACE_EACH_11(F, a, b, c, x, ...) F(a, b, c, x) HEADRACE_EACH_10(F, a, b, c, __VA_ARGS__)
#define HEADRACE_EACH_12(F, a, b, c, x, ...) F(a, b, c, x) HEADRACE_EACH_11(F, a, b, c, __VA_ARGS__)
#define HEADRACE_EACH_13(F, a, b, c, x, ...) F(a, b, c, x) HEADRACE_EACH_12(F, a, b, c, __VA_ARGS__)
#define HEADRACE_EACH_14(F, a, b, c, x, ...) F(a, b, c, x) HEADRACE_EACH_13(F, a, b, c, __VA_ARGS__)
#define HEADRACE_EACH_15(F, a, b, c, x, ...) F(a, b, c, x) HEADRACE_EACH_14(F, a, b, c, __VA_ARGS__)
#define HEADRACE_EACH_16(F, a, b, c, x, ...) F(a, b, c, x) HEADRACE_EACH_15(F, a, b, c, __VA_ARGS__)
#define HEADRACE_EACH_17(F, a, b, c, x, ...) F(a, b, c, x) HEADRACE_EACH_16(F, a, b, c, __VA_ARGS__)
#define HEADRACE_EACH_18(F, a, b, c, x, ...) F(a, b, c, x) HEADRACE_EACH_17(F, a, b, c, __VA_ARGS__)
#define HEADRACE_EACH_19(F, a, b, c, x, ...) F(a, b, c, x) HEADRACE_EACH_18(F, a, b, c, __VA_ARGS__)
#define HEADRACE_EACH_20(F, a, b, c, x, ...) F(a, b, c, x) HEADRACE_EACH_19(F, a, b, c, __VA_ARGS__)
#define HEADRACE_EACH_21(F, a, b, c, x, ...) F(a, b, c, x) HEADRACE_EACH_20(F, a, b, c, __VA_ARGS__)
#define HEADRACE_EACH_22(F, a, b, c, x, ...) F(a, b, c, x) HEADRACE_EACH_21(F, a, b, c, __VA_ARGS__)
#define HEADRACE_EACH_23(F, a, b, c, x, ...) F(a, b, c, x) HEADRACE_EACH_22(F, a, b, c, __VA_ARGS__)
#define HEADRACE_EACH_24(F, a, b, c, x, ...) F(a, b, c, x) HEADRACE_EACH_23(F, a, b, c, __VA_ARGS__)

// clang-format on
