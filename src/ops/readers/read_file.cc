// io.file.read: the bytes of a file whose path is a sample.
#include <string>

#include "op/op.h"
#include "ops/readers/whole_file.h"

namespace headrace {
namespace {

struct ReadFile {
  static void describe(Schema<ReadFile>& s) {
    s.doc("Gives the bytes of the file that each sample names.");
    s.schema().is_decoder = s.schema().reads_files = true;
    s.input("filepaths",
            "A path as text, or as bytes such as `os.fsencode(path)`. Zeros at its end are "
            "padding.");
    s.types([](Types& t) { t.output(0) = EdgeType::bytes(); });
    s.hint("dont_use_mmap", false, "Unused: files are never mapped.");
    s.hint("use_o_direct", false, "Unused: files are read through the page cache.");
  }

  void run(Sample& sample) const {
    const Tensor& input = sample.input(0);
    require((input.dtype == DType::kUint8 || input.dtype == DType::kInt8) && input.rank() == 1,
            "the input must be a path, as uint8 or int8 with one axis, but is {} of shape {}",
            input.dtype, input.shape);
    std::string path(input.as<const char>(), input.bytes());
    path.resize(path.find_last_not_of('\0') + 1);
    require(!path.empty(), "the path is empty");
    load_whole_file(path, path, sample);
  }
};

const auto registered = register_op<ReadFile>("io__file__Read");

}  // namespace
}  // namespace headrace
