// Headrace's C++ API. It needs C++20, is all in headers, and links as the C API does.
// docs/cpp.md has the guide.
#pragma once

#include "headrace/cpp/arithmetic.hpp"
#include "headrace/cpp/fn.hpp"
#include "headrace/cpp/loader.hpp"
#include "headrace/cpp/pipeline.hpp"
