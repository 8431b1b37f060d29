// TensorVector is another name for TensorList.
#pragma once

#include "dali/pipeline/data/tensor_list.h"
