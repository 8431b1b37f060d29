#include "dali/operators.h"

void daliInitOperators(void) {}
