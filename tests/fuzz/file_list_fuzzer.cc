// A file list is either refused, or gives one entry for each line that is not blank.
#include "io/datasets/file_list.h"
#include "memory_file.h"

using namespace headrace;

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  return parse_as_file(data, size, [](const std::string& path) {
    const io::LabelledFiles lines = io::read_name_list(path);
    const io::LabelledFiles files = io::read_file_list(path, path);
    if (files.size() != lines.size()) std::abort();
    files.fingerprint();
  });
}
