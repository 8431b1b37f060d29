// Where earlier releases of DALI declared DeviceWorkspace.
#pragma once

#include "dali/pipeline/workspace/workspace.h"
