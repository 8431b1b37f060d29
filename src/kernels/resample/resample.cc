#include "kernels/resample/resample.h"

#include "core/pool.h"
#include "kernels/resample/pillow.h"
#include "kernels/resample/plan.h"

namespace headrace::kernels {

void resample(const ResampleJob& job) {
  if (job.out.shape.volume() == 0) return;
  if (job.params.shape.volume() == 0) return copy(resampling::finishing_copy(job, nullptr));

  const bool like_pillow = resampling::is_like_pillow(job.params);
  const resampling::Plan plan = resampling::make_plan(job);
  auto image = like_pillow ? std::nullopt : resampling::as_image_job(plan, job.in);
  if (image && resampling::fuse_finish(*image, job)) return resample_image(*image);

  CopyJob finish = resampling::finishing_copy(job, job.out.data);
  const bool needs_copy = !is_identity(finish);
  Array<std::byte> result;
  if (needs_copy) {
    result = scratch<std::byte>(finish.in.bytes());
    finish.in.data = result.data();
  }
  if (like_pillow) {
    resampling::resample_like_pillow(job, finish.in.data);
  } else if (image) {
    image->out = finish.in.data;
    resample_image(*image);
  } else {
    resample_any(plan, job.in.data, finish.in.data);
  }
  if (needs_copy) copy(finish);
}

}  // namespace headrace::kernels
