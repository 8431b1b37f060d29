// NonsilentRegion: where a signal's leading silence ends and its trailing silence begins.
#include <cmath>

#include "kernels/audio/nonsilence.h"
#include "op/op.h"
#include "ops/audio/signal_checks.h"

namespace headrace {
namespace {

struct NonsilentRegion {
  float cutoff_db = 0, reference_power = 0;
  int window_length = 0;

  static void describe(Schema<NonsilentRegion>& s) {
    s.doc(
        "Finds the part of a signal between its leading and its trailing silence, and returns its "
        "start and its length as int32. Both are 0 if all is below the cutoff. Power is the mean "
        "square of a sliding window, and the part covers every window that is loud enough.");
    s.input("audio_buffer", "A signal with one channel, of any type.");
    s.outputs(2);
    s.arg(&NonsilentRegion::cutoff_db, "cutoff_db", -60,
          "Power below this level, relative to the reference, is silence.");
    s.arg(&NonsilentRegion::reference_power, "reference_power", 0,
          "The power of 0 dB; 0 stands for each signal's highest.");
    s.arg(&NonsilentRegion::window_length, "window_length", 2048,
          "How many elements the window has.");
    s.hint("reset_interval", 8192, "Not needed: the sliding sum is kept in double precision.");
    s.init(&NonsilentRegion::init);
  }

  void init(const Node& /*node*/) const {
    require_positive("window_length", window_length);
    if (reference_power != 0) require_positive("reference_power", reference_power);
    if (std::isnan(cutoff_db)) fail(ErrorKind::kValue, "`cutoff_db` must be a number, and is nan");
  }

  kernels::NonsilenceParams prepare(Sample& sample) const {
    const int64_t length = mono_length(sample.input(0));
    require(length <= INT32_MAX, "the signal has {} elements, too many for an int32", length);
    sample.set_output(0, {}, DType::kInt32);
    sample.set_output(1, {}, DType::kInt32);
    return {window_length, std::pow(10., cutoff_db / 10.), reference_power};
  }

  void run(Sample& sample) const {
    kernels::NonsilenceParams params = prepare(sample);
    params.length = sample.allocate_output(1).as<int32_t>();
    kernels::find_nonsilence({sample.input(0), sample.allocate_output(0), params});
  }

  void run(Batch& batch) const {
    std::vector<kernels::NonsilenceJob> jobs;
    batch.for_each([&](Sample& sample) { jobs.push_back({sample.input(0), {}, prepare(sample)}); });
    if (jobs.empty()) return;
    batch.allocate_output(0);
    batch.allocate_output(1);
    for (int i = 0; i < batch.size(); i++) {
      jobs[i].out = batch[i].output(0);
      jobs[i].params.length = batch[i].output(1).as<int32_t>();
    }
    const GpuKernel<kernels::NonsilenceParams> find =
        HEADRACE_IF_CUDA(kernels::find_nonsilence_batch);
    find(batch.gpu(), jobs);
  }
};

const auto registered = register_by_device<NonsilentRegion>("NonsilentRegion");

}  // namespace
}  // namespace headrace
