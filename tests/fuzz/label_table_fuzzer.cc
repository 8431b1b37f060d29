// A table is either refused, or gives one whole row of labels for each file.
#include "io/datasets/label_table.h"

#include <utility>

#include "memory_file.h"

using namespace headrace;

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using Columns = std::vector<std::string>;
  for (const Columns& columns : {Columns(), Columns{"file", "age"}}) {
    for (const DType dtype : {DType::kFloat32, DType::kInt32}) {
      parse_as_file(data, size, [&](const std::string& path) {
        const auto [files, labels] = io::read_label_table(path, path, columns, dtype);
        const int64_t each = labels.shape.volume();
        if (each < 1 || std::cmp_not_equal(labels.num_values(), files.size() * each)) std::abort();
      });
    }
  }
  return 0;
}
