// experimental.readers.fits: images from the HDUs of FITS files.
#include "codecs/fits/fits.h"

#include <algorithm>
#include <optional>
#include <string>

#include "kernels/copy/copy.h"
#include "op/op.h"
#include "ops/readers/unlabelled_files.h"
#include "ops/readers/whole_file.h"

namespace headrace {
namespace {

constexpr std::string_view kFitsFilter = "*.fits";

// Floats count as holding everything, to rounding.
bool holds_all(DType to, DType from) {
  if (to == from || is_floating(to)) return true;
  const auto is_signed = [](DType dtype) { return dtype >= DType::kInt8; };
  return is_integer(to) && is_integer(from) && size_of(to) > size_of(from) &&
         (is_signed(to) || !is_signed(from));
}

struct FitsReader : UnlabelledReader<kFitsFilter> {
  using FitsFile = codecs::FitsFile;

  std::vector<int> hdus;
  std::optional<std::vector<DType>> dtypes;

  static void describe(Schema<FitsReader>& s) {
    s.doc(
        "Reads images from FITS files, and gives one HDU to each output.\n\n"
        "The files are those in `files`, or in `file_list`, or else in `file_root` and its "
        "subfolders. They may be compressed in tiles, or as a whole with gzip. For the GPU, images "
        "are read on the host and then copied.");
    s.backends({Backend::kCpu, Backend::kGpu});
    s.schema().num_outputs = [](const OpSpec& spec) {
      const auto count = argument_or<std::vector<int>>(spec, "hdu_indices", {2}).size();
      require(count > 0, "`hdu_indices` is empty");
      return static_cast<int>(count);
    };
    s.include<UnlabelledFiles<kFitsFilter>>(&FitsReader::files);
    s.arg(&FitsReader::hdus, "hdu_indices", {2},
          "The HDU of each output. The primary one is 1, so the default is the first extension.");
    s.arg(&FitsReader::dtypes, "dtypes",
          "The type of each output: a float, or an integer that holds all values of the image's "
          "own type. That is the default, and takes BSCALE and BZERO into account.");
    s.include<ListOptions>(&FitsReader::options);
    s.init(&FitsReader::init);
  }

  void init(const Node& /*node*/) const {
    require(std::ranges::min(hdus) >= 1, "`hdu_indices` has {}, but HDUs are counted from 1",
            std::ranges::min(hdus));
    if (!dtypes) return;
    require(dtypes->size() == hdus.size(), "`dtypes` has {} value(s), but `hdu_indices` has {}",
            dtypes->size(), hdus.size());
    require(std::ranges::all_of(*dtypes, is_element_type), "`dtypes` holds NO_TYPE");
  }

  void load(int64_t record, Sample& sample) const {
    const std::string path = files.path(record);
    const auto file = io::open_file(path);
    std::vector<uint8_t> bytes;
    bytes.reserve(checked_size(*file, path) + FitsFile::kPadding);
    bytes.resize(file->size());
    file->read(0, {reinterpret_cast<char*>(bytes.data()), bytes.size()});

    io::about_file(path, [&] {
      FitsFile fits(std::move(bytes));
      for (int i = 0; i < std::ssize(hdus); i++) {
        read_image(fits, i, sample);
        sample.set_source_info(i, std::string(name(record)));
      }
    });
  }

  void read_image(FitsFile& fits, int output, Sample& sample) const {
    const auto [shape, stored] = fits.seek(hdus[output]);
    const DType dtype = dtypes ? (*dtypes)[output] : stored;
    require(holds_all(dtype, stored), "HDU {} is {}, but `dtypes` asks for {}; use `cast` for that",
            hdus[output], stored, dtype);
    const View& out = sample.allocate_output(output, shape, dtype);
    if (dtype == stored) return fits.read(out);
    const auto between = scratch<char>(checked_bytes(shape, stored));
    const View in{between.data(), shape, stored};
    fits.read(in);
    kernels::copy({in, out, kernels::CopyParams::identity(shape)});
  }
};

const auto registered = register_op<FitsReader>("experimental__readers__Fits");

}  // namespace
}  // namespace headrace
