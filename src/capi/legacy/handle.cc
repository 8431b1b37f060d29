#include "capi/legacy/handle.h"

#include "dali/core/error_handling.h"

namespace headrace::capi::legacy {

daliResult_t check(daliResult_t result) {
  if (result < 0) throw dali::DALIException(daliGetLastErrorMessage());
  return result;
}

DALIPipeline& held(daliPipelineHandle* handle) {
  if (handle == nullptr || *handle == nullptr) checked([] { object_of<DALIPipeline>(nullptr); });
  return **handle;
}

daliStorageDevice_t storage_for(const device_type_t& device) {
  const int number = number_in(device);
  checked([&] { require(number == CPU || number == GPU, "device {} is not CPU or GPU", number); });
  return number == GPU ? DALI_STORAGE_GPU : DALI_STORAGE_CPU;
}

void check_flags(unsigned flags) {
  checked([&] { require(flags < 2 * DALI_ext_force_no_copy, "unknown flags {:#x}", flags); });
}

}  // namespace headrace::capi::legacy
