/* The one function of libdali_operators.so, and its name in C++. */
#ifndef DALI_OPERATORS_H_
#define DALI_OPERATORS_H_

#include "dali/core/api_helper.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Headrace's operators are always registered, so this has nothing to do. A client that is also
 * built against DALI calls it to keep the linker from dropping libdali_operators.so. */
DLL_PUBLIC void daliInitOperators(void);

#ifdef __cplusplus
}

namespace dali {
inline void InitOperatorsLib() { daliInitOperators(); }
}  // namespace dali
#endif

#endif /* DALI_OPERATORS_H_ */
