// Some plugins include this only for ReaderMeta. DALI's DataReader and Loader are not here: derive
// from headrace::DataSource, in headrace/plugin_source.h, instead.
#pragma once

// Readers that were written for DALI use these without including them.
#include <random>
#include <unordered_set>

#include "dali/pipeline/operator/operator.h"
