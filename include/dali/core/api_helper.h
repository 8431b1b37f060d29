/* Symbol visibility, under the names that DALI's clients and plugins use. */
#ifndef DALI_CORE_API_HELPER_H_
#define DALI_CORE_API_HELPER_H_

#define DLL_PUBLIC __attribute__((visibility("default")))
#define DLL_LOCAL __attribute__((visibility("hidden")))

#endif /* DALI_CORE_API_HELPER_H_ */
