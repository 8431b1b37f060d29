// OpSchema and DALI_SCHEMA, which declare an operator's name, inputs, outputs and arguments.
#pragma once

#include "dali/glue/declaration.h"
#include "dali/glue/schema.h"
