// Shapes print wherever they are declared.
#pragma once

#include "dali/core/tensor_shape.h"
