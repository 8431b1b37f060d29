// io.file.read: the bytes of a file whose path is a sample.
#include <string>

#include "op/op.h"
#include "ops/readers/path_input.h"
#include "ops/readers/whole_file.h"

namespace headrace {
namespace {

struct ReadFile {
  static void describe(Schema<ReadFile>& s) {
    s.doc("Gives the bytes of the file that each sample names.");
    s.schema().is_decoder = s.schema().reads_files = true;
    s.input("filepaths", kPathInputDoc);
    s.types([](Types& t) { t.output(0) = EdgeType::bytes(); });
    s.hint("dont_use_mmap", false, "Unused: files are never mapped.");
    s.hint("use_o_direct", false, "Unused: files are read through the page cache.");
  }

  void run(Sample& sample) const {
    const std::string path = path_input(sample);
    load_whole_file(path, path, sample);
  }
};

const auto registered = register_op<ReadFile>("io__file__Read");

}  // namespace
}  // namespace headrace
