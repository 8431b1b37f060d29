// Sorts a batch's jobs onto the GPU paths.
#include <vector>

#include "kernels/resample/batch.h"
#include "kernels/resample/resample.h"

namespace headrace::kernels {

void resample_batch(GpuQueue& gpu, std::span<const ResampleJob> jobs) {
  std::vector<resampling::ImageJob> images;
  std::vector<resampling::AnyJob> others;
  std::vector<resampling::PillowJob> exact;
  std::vector<CopyJob> copies;
  std::vector<Array<std::byte>> results;  // of the jobs that need a copy
  images.reserve(jobs.size());

  for (const ResampleJob& job : jobs) {
    if (const auto image = resampling::as_finished_image_job(job)) {
      images.push_back(*image);
      continue;
    }
    if (job.out.shape.volume() == 0) continue;
    if (job.params.shape.volume() == 0) {
      copies.push_back(resampling::finishing_copy(job, nullptr));
      continue;
    }
    const bool like_pillow = resampling::is_like_pillow(job.params);
    const resampling::Plan plan = resampling::make_plan(job);
    auto image = like_pillow ? std::nullopt : resampling::as_image_job(plan, job.in);

    CopyJob finish = resampling::finishing_copy(job, job.out.data);
    if (!is_identity(finish)) {
      finish.in.data = results.emplace_back(gpu.scratch<std::byte>(finish.in.bytes())).data();
      copies.push_back(finish);
    }
    if (like_pillow) {
      exact.push_back({resampling::PillowPlan(job), finish.in.data});
    } else if (image) {
      image->out = finish.in.data;
      images.push_back(*image);
    } else {
      others.push_back({plan, job.in.data, finish.in.data});
    }
  }

  resampling::resample_images(gpu, images);
  resampling::resample_any_batch(gpu, others);
  resampling::resample_like_pillow(gpu, exact);
  if (!copies.empty()) copy_batch(gpu, copies);
}

}  // namespace headrace::kernels
