// readers.numpy: arrays, or regions of them, from .npy files.
#include <algorithm>
#include <string>

#include "core/limits.h"
#include "core/pool.h"
#include "io/formats/array_file.h"
#include "io/formats/npy.h"
#include "io/formats/zip.h"
#include "io/fs/about_file.h"
#include "io/fs/file_system.h"
#include "op/op.h"
#include "ops/readers/array_region.h"
#include "ops/readers/unlabelled_files.h"
#include "ops/tensor/out_of_bounds.h"

namespace headrace {
namespace {

constexpr size_t kUsualHeaderSize = 256;

// `start` is the file's first bytes.
io::NpyHeader read_header(const io::ByteSource& file, std::string start, const std::string& path) {
  const size_t size = io::about_file(path, [&] { return io::npy_header_size(start); });
  if (size > start.size() && size <= file.size()) {
    start.resize(size);
    file.read(0, start);
  }
  return io::about_file(path, [&] { return io::parse_npy_header(start, file.size()); });
}

constexpr std::string_view kNumpyFilter = "*.npy";

struct NumpyReader : UnlabelledReader<kNumpyFilter> {
  std::string policy;
  ArrayRegion region;
  float fill_value;
  std::optional<std::string> array_name;

  OutOfBounds bounds;

  static void describe(Schema<NumpyReader>& s) {
    s.doc(
        "Reads arrays from .npy and .npz files, in C order and in this machine's byte order.\n\n"
        "The files are those in `files`, or in `file_list`, or else in `file_root` and its "
        "subfolders. Given a region, it reads little more than that. For the GPU, arrays are read "
        "on the host and then copied.");
    s.alias("NumpyReader");
    s.backends({Backend::kCpu, Backend::kGpu});
    s.include<UnlabelledFiles<kNumpyFilter>>(&NumpyReader::files);
    s.arg(&NumpyReader::array_name, "array",
          "Which array to take from each .npz file, if it has several. DALI has no such argument.");
    s.include(&NumpyReader::region);
    s.arg(&NumpyReader::policy, "out_of_bounds_policy", "error",
          "For a region that leaves the array: \"error\" fails, \"pad\" puts `fill_value` where "
          "there is no data, and \"trim_to_shape\" shrinks the region.");
    s.arg(&NumpyReader::fill_value, "fill_value", 0.f, "The value for padding.");
    s.include<ListOptions>(&NumpyReader::options);
    s.hint("cache_header_information", false, "Unused: a header is read along with its data.");
    s.hint("register_buffers", true, "Unused: files are read through host memory.");
    s.hint("use_o_direct", false, "Unused: files are read through the page cache.");
    s.init(&NumpyReader::init);
  }

  void init(const Node& /*node*/) { bounds = OutOfBounds(policy); }

  void load(int64_t record, Sample& sample) const {
    const std::string path = files.path(record);
    const auto file = io::open_file(path);
    std::string start = io::head_of(*file, kUsualHeaderSize);
    if (!io::zip::begins_archive(start)) {
      require(!array_name, "\"{}\" is no .npz file, so `array` cannot choose from it", path);
      return load(*file, read_header(*file, std::move(start), path), path, record, sample);
    }
    const std::string npy =
        io::about_file(path, [&] { return io::zip::extract_array(*file, array_name); });
    const io::MemorySource member(npy);
    load(member, read_header(member, npy.substr(0, kUsualHeaderSize), path), path, record, sample);
  }

  void load(const io::ByteSource& file, const io::NpyHeader& header, const std::string& path,
            int64_t record, Sample& sample) const {
    kernels::CopyParams copy = io::about_file(path, [&] { return plan_output(header, sample); });
    const View& out = sample.allocate_output(0);
    sample.set_source_info(0, std::string(name(record)));
    if (out.bytes() == 0) return;

    const io::StoredArray array{header.size, header.stored_shape(), size_of(header.dtype)};
    const Box needed = kernels::source_region(copy, out.rank());
    const bool is_direct = !header.is_fortran && needed.extent == out.shape;
    const auto staging = scratch<char>(is_direct ? 1 : needed.extent.volume() * array.element_size);
    const View in{is_direct ? out.data : staging.data(), needed.extent, header.dtype};
    io::read_box(file, array, needed, in.data);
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
