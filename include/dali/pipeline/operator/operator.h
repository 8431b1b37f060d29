// All that most operators need. See docs/plugins.md.
#pragma once

#include "dali/core/cuda_utils.h"
#include "dali/core/static_switch.h"
#include "dali/glue/operator_base.h"
#include "dali/glue/standard_headers.h"
#include "dali/pipeline/operator/operator_factory.h"
