// The power or magnitude spectra of the windowed frames of a signal.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "kernels/audio/fft.h"
#include "kernels/common/border.h"
#include "kernels/common/job.h"

namespace headrace::kernels {

struct SpectrumPlan {
  // `weights` are the window: at least one, and at most `nfft`.
  SpectrumPlan(int nfft, std::vector<float> weights);

  FftPlan fft;
  std::vector<float> window;

  // For a frame that is dealt out to the CPU's lanes, if its length allows: the transform of an
  // eighth, and the roots that join eight of them. For each 8 bins of an eighth and each lane,
  // these are 8 real and then 8 imaginary parts.
  std::optional<FftPlan> eighth;
  std::vector<float> joining_roots;
};

// Element j of frame f is the signal's element `origin + f * step + j * stride`.
struct Framing {
  int64_t length = 0;  // of the signal
  int64_t frames = 0;
  int64_t origin = 0, step = 1, stride = 1;
  bool reflects = false;  // about the first and last elements; else zeros surround the signal

  HEADRACE_HOST_DEVICE bool is_inside(int64_t frame, int window) const {
    const int64_t start = origin + frame * step;
    return start >= 0 && start + (window - 1) * stride < length;
  }

  HEADRACE_HOST_DEVICE float read(const float* signal, int64_t at) const {
    if (at >= 0 && at < length) return signal[at];
    return reflects ? signal[inside(at, length, Border::kMirror)] : 0;
  }
};

struct SpectrumParams {
  std::shared_ptr<const SpectrumPlan> plan;
  Framing framing;
  int64_t signals = 1;  // one after another, as are their spectra
  bool takes_root = false;
  bool is_time_major = false;
};

using SpectrumJob = Job<SpectrumParams>;

void spectrum(const SpectrumJob& job);
void spectrum_batch(GpuQueue& gpu, std::span<const SpectrumJob> jobs);

}  // namespace headrace::kernels
