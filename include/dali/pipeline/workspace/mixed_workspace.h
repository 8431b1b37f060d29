// Where earlier releases of DALI declared MixedWorkspace.
#pragma once

#include "dali/pipeline/workspace/workspace.h"
