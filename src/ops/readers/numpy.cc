// readers.numpy: arrays, or regions of them, from .npy files.
#include <algorithm>
#include <string>

#include "core/limits.h"
#include "core/pool.h"
#include "io/formats/array_file.h"
#include "io/formats/npy.h"
#include "io/fs/about_file.h"
#include "io/fs/file_system.h"
#include "op/op.h"
#include "ops/readers/array_region.h"
#include "ops/readers/list_options.h"
#include "ops/readers/unlabelled_files.h"
#include "ops/tensor/out_of_bounds.h"

namespace headrace {
namespace {

io::NpyHeader read_header(const io::File& file, const std::string& path) {
  constexpr size_t kUsualSize = 256;
  std::string start(std::min(kUsualSize, file.size()), '\0');
  file.read(0, start);
  const size_t size = io::about_file(path, [&] { return io::npy_header_size(start); });
  if (size > start.size() && size <= file.size()) {
    start.resize(size);
    file.read(0, start);
  }
  return io::about_file(path, [&] { return io::parse_npy_header(start, file.size()); });
}

constexpr std::string_view kNumpyFilter = "*.npy";

struct NumpyReader {
  ListOptions options;
  UnlabelledFiles<kNumpyFilter> files;
  std::string policy;
  ArrayRegion region;
  float fill_value;

  OutOfBounds bounds;

  static void describe(Schema<NumpyReader>& s) {
    s.doc(
        "Reads arrays from .npy files, in C order and in this machine's byte order.\n\n"
        "The files are those in `files`, or in `file_list`, or else in `file_root` and its "
        "subfolders. Given a region, it reads little more than that. For the GPU, arrays are read "
        "on the host and then copied.");
    s.alias("NumpyReader");
    s.backends({Backend::kCpu, Backend::kGpu});
    s.include(&NumpyReader::files);
    s.include(&NumpyReader::region);
    s.arg(&NumpyReader::policy, "out_of_bounds_policy", "error",
          "For a region that leaves the array: \"error\" fails, \"pad\" puts `fill_value` where "
          "there is no data, and \"trim_to_shape\" shrinks the region.");
    s.arg(&NumpyReader::fill_value, "fill_value", 0.f, "The value for padding.");
    s.include(&NumpyReader::options);
    s.hint("cache_header_information", false, "Unused: a header is read along with its data.");
    s.hint("register_buffers", true, "Unused: files are read through host memory.");
    s.hint("use_o_direct", false, "Unused: files are read through the page cache.");
    s.init(&NumpyReader::init);
  }

  void init(const Node& /*node*/) { bounds = OutOfBounds(policy); }

  const SamplingOptions& sampling() const { return options.sampling(); }
  int64_t size() const { return files.entries().size(); }
  uint64_t fingerprint() const { return files.entries().fingerprint(); }
  std::string_view name(int64_t record) const { return files.entries().name(record); }

  void load(int64_t record, Sample& sample) const {
    const std::string path = files.path(record);
    const auto file = io::open_file(path);
    const io::NpyHeader header = read_header(*file, path);
    kernels::CopyParams copy = io::about_file(path, [&] { return plan_output(header, sample); });
    const View& out = sample.allocate_output(0);
    sample.set_source_info(0, std::string(name(record)));
    if (out.bytes() == 0) return;

    const io::StoredArray array{header.size, header.stored_shape(), size_of(header.dtype)};
    const Box needed = kernels::source_region(copy, out.rank());
    const bool is_direct = !header.is_fortran && needed.extent == out.shape;
    const auto staging = scratch<char>(is_direct ? 1 : needed.extent.volume() * array.element_size);
    const View in{is_direct ? out.data : staging.data(), needed.extent, header.dtype};
    io::read_box(*file, array, needed, in.data);
    io::make_native(header, in);
    if (is_direct) return;
    kernels::rebase(copy, needed.start);
    kernels::copy({in, out, std::move(copy)});
  }

  // Declares the output, and returns the copy that makes it from the array as that is stored.
  kernels::CopyParams plan_output(const io::NpyHeader& header, Sample& sample) const {
    Box window = region.window(sample, header.shape);
    kernels::CopyParams copy = bounds.cut(window, header.shape);
    copy.fill = {fill_value};
    for (int axis = 0; axis < header.shape.rank(); axis++) {
      copy.axes[axis].source = header.stored_axis(axis);
    }
    check_limit(Limit::kRecordBytes, checked_bytes(window.extent, header.dtype), "the array");
    sample.set_output(0, window.extent, header.dtype);
    return copy;
  }
};

const auto registered = register_op<NumpyReader>("readers__Numpy");

}  // namespace
}  // namespace headrace
