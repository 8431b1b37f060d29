// Where earlier releases of DALI declared HostWorkspace.
#pragma once

#include "dali/pipeline/workspace/sample_workspace.h"
