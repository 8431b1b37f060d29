// A file list is either refused, or gives one entry for each line but headings and empty rows.
#include "io/datasets/file_list.h"
#include "io/formats/lines.h"
#include "memory_file.h"

using namespace headrace;

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  return parse_as_file(data, size, [](const std::string& path) {
    constexpr int kMostHeadings = 3;
    const io::LabelledFiles lines = io::read_name_list(path);
    const io::LabelledFiles files = io::read_file_list(path, path);
    int64_t filled = 0;
    io::for_each_line(path, [&](std::string_view line) {
      if (line.find_first_not_of(",;\" \t\n\v\f\r") != std::string_view::npos) filled++;
    });
    if (files.size() > lines.size() || files.size() + kMostHeadings < filled) std::abort();
    files.fingerprint();
  });
}
