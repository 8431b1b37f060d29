// Its second schema throws, which must not end the process.
#include "dali/pipeline/operator/op_schema.h"

static int read_setting() { throw std::runtime_error("no such setting"); }

DALI_SCHEMA(ThrowingFirst).MakeAbstract();
DALI_SCHEMA(ThrowingSecond).NumInput(read_setting());
