#include "codecs/jpeg_gpu/huffman.h"
#include "codecs/jpeg_gpu/kernels.h"

namespace headrace::codecs::jpeg_gpu {
namespace {

constexpr int kThreads = 512;

__global__ void __launch_bounds__(kThreads) build_table_pairs(const Job* jobs) {
  const Job& job = jobs[blockIdx.x];
  if (blockIdx.y >= job.plan.scan.pair_count) return;
  const DcAndAc<HuffmanCode>& codes = job.coding->codes[blockIdx.y];
  TablePair& tables = job.tables[blockIdx.y];
  for (uint32_t prefix = threadIdx.x; prefix < HuffmanTable::kPrefixes; prefix += kThreads) {
    tables.dc.build(prefix, codes.dc, codes.ac);
    tables.ac.build(prefix, codes.ac, codes.ac);
  }
}

}  // namespace

void build_tables(Jobs jobs, uint32_t most_pairs, gpu::Stream stream) {
  build_table_pairs<<<dim3(jobs.size(), most_pairs), kThreads, 0, stream>>>(jobs.data());
}

}  // namespace headrace::codecs::jpeg_gpu
