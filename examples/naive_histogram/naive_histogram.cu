// The CUDA backend.
#include "naive_histogram.h"

namespace {

constexpr int kBlocks = 32, kThreads = 256;  // a thread for each value of a byte

__global__ void count_bytes(const uint8_t* pixels, int64_t size, int bins, int32_t* counts) {
  __shared__ int32_t by_value[kThreads];
  by_value[threadIdx.x] = 0;
  __syncthreads();
  for (int64_t k = blockIdx.x * kThreads + threadIdx.x; k < size; k += kBlocks * kThreads) {
    atomicAdd(&by_value[pixels[k]], 1);
  }
  __syncthreads();
  atomicAdd(&counts[threadIdx.x % bins], by_value[threadIdx.x]);
}

}  // namespace

template <>
void example::NaiveHistogram<dali::GPUBackend>::RunImpl(dali::Workspace& ws) {
  const auto& images = ws.Input<dali::GPUBackend>(0);
  auto& histograms = ws.Output<dali::GPUBackend>(0);
  ws.SetOperatorTrace("bins", std::to_string(bins_));  // a note that comes with the outputs
  for (int i = 0; i < images.num_samples(); i++) {
    int32_t* counts = histograms.mutable_tensor<int32_t>(i);
    CUDA_CALL(cudaMemsetAsync(counts, 0, bins_ * sizeof(int32_t), ws.stream()));
    count_bytes<<<kBlocks, kThreads, 0, ws.stream()>>>(
        images.tensor<uint8_t>(i), images.shape().tensor_size(i), bins_, counts);
    CUDA_CALL(cudaGetLastError());
  }
}

DALI_REGISTER_OPERATOR(NaiveHistogram, example::NaiveHistogram<dali::GPUBackend>, dali::GPU);
