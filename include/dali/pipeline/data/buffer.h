// Tensor and TensorList have the methods of DALI's Buffer.
#pragma once

#include "dali/pipeline/data/tensor.h"
