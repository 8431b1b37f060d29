// Since DALI 2.1, ThreadPool is declared here.
#pragma once

#include "dali/pipeline/util/thread_pool.h"
