// OpSpec: one use of an operator, with its arguments.
#pragma once

#include "dali/glue/declaration.h"
#include "dali/glue/spec.h"
