// The schema, and the CPU backend.
#include "naive_histogram.h"

#include <algorithm>

template <>
void example::NaiveHistogram<dali::CPUBackend>::RunImpl(dali::Workspace& ws) {
  const auto& images = ws.Input<dali::CPUBackend>(0);
  auto& histograms = ws.Output<dali::CPUBackend>(0);
  ws.SetOperatorTrace("bins", std::to_string(bins_));  // a note that comes with the outputs
  for (int i = 0; i < images.num_samples(); i++) {
    const int64_t size = images.shape().tensor_size(i);
    const auto count = [&, i, size](int /*thread*/) {
      const uint8_t* pixels = images.tensor<uint8_t>(i);
      int32_t* counts = histograms.mutable_tensor<int32_t>(i);
      std::fill_n(counts, bins_, 0);
      for (int64_t k = 0; k < size; k++) counts[pixels[k] % bins_]++;
    };
    ws.GetThreadPool().AddWork(count, size);  // the largest samples start first
  }
  ws.GetThreadPool().RunAll();
}

DALI_REGISTER_OPERATOR(NaiveHistogram, example::NaiveHistogram<dali::CPUBackend>, dali::CPU);

DALI_SCHEMA(NaiveHistogram)
    .DocStr("Counts the values of each uint8 sample, modulo `n_bins`.")
    .NumInput(1)
    .NumOutput(1)
    .AddOptionalArg("n_bins", "The number of bins.", 256);
