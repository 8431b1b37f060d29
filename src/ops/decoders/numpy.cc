// decoders.numpy: arrays from the bytes of .npy files.
#include <cstring>
#include <optional>

#include "core/limits.h"
#include "core/pool.h"
#include "io/formats/npy.h"
#include "io/formats/zip.h"
#include "kernels/copy/copy.h"
#include "op/op.h"
#include "ops/decoders/encoded_input.h"

namespace headrace {
namespace {

struct DecodeNumpy {
  std::optional<DType> dtype;
  std::optional<std::string> array_name;

  static void describe(Schema<DecodeNumpy>& s) {
    s.doc("Decodes .npy and .npz files into arrays in C order and in this machine's byte order.");
    s.schema().is_decoder = true;
    s.input("encoded", "The bytes of such a file.");
    s.types([](Types& t) { check_encoded_input(t); });
    s.arg(&DecodeNumpy::dtype, "dtype",
          "The type to convert to, as `cast` does; by default the file's own.");
    s.arg(&DecodeNumpy::array_name, "array",
          "Which array to take from a .npz file, if it has several. DALI has no such argument.");
  }

  void run(Sample& sample) const {
    const std::span<const uint8_t> bytes = encoded_input(sample);
    const std::string_view file(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    if (io::zip::begins_archive(file)) {
      return decode(io::zip::extract_array(io::MemorySource(file), array_name), sample);
    }
    require(!array_name, "it is no .npz file, so `array` cannot choose from it");
    decode(file, sample);
  }

  void decode(std::string_view file, Sample& sample) const {
    const io::NpyHeader header = io::parse_npy_header(file, file.size());
    const DType type = dtype.value_or(DType::kNone) == DType::kNone ? header.dtype : *dtype;
    check_limit(Limit::kRecordBytes, checked_bytes(header.shape, type), "the array");
    const View& out = sample.allocate_output(0, header.shape, type);
    if (out.bytes() == 0) return;

    // The elements are first copied as they are, since in the file they may be unaligned.
    const bool is_direct = !header.is_fortran && type == header.dtype;
    const auto staging = scratch<char>(is_direct ? 1 : file.size());
    const View in{is_direct ? out.data : staging.data(), header.stored_shape(), header.dtype};
    std::memcpy(in.data, file.data() + header.size, in.bytes());
    io::make_native(header, in);
    if (is_direct) return;

    kernels::CopyParams copy = kernels::CopyParams::identity(out.shape);
    for (int axis = 0; axis < out.rank(); axis++) copy.axes[axis].source = header.stored_axis(axis);
    kernels::copy({in, out, std::move(copy)});
  }
};

const auto registered = register_op<DecodeNumpy>("decoders__Numpy");

}  // namespace
}  // namespace headrace
