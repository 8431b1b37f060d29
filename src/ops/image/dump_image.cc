// DumpImage: writes images to files on their way through the pipeline.
#include <string>

#include "io/fs/atomic_write.h"
#include "kernels/arrays/collage.h"
#include "op/op.h"
#include "ops/tensor/batch_jobs.h"

namespace headrace::arrays {
namespace {

struct DumpImage {
  std::string suffix;
  Layout input_layout;

  static void describe(Schema<DumpImage>& s) {
    s.doc(
        "Passes images on, and for debugging writes sample `i` of each batch to "
        "`i-SUFFIX-0.ppm` in the working folder.");
    s.backends({Backend::kCpu, Backend::kGpu});
    s.input("input", "Grey or RGB images in uint8.").on(InputDevice::kHost);
    s.types(like_input);
    s.arg(&DumpImage::suffix, "suffix", "", "Goes into the files' names.");
    s.arg(&DumpImage::input_layout, "input_layout", "HWC",
          "\"HWC\" or \"CHW\", for an input that has no layout.");
    s.init(&DumpImage::init);
  }

  void init(const Node& /*node*/) const {
    if (input_layout != "HWC" && input_layout != "CHW") {
      fail(ErrorKind::kValue, R"(`input_layout` is "{}", and must be "HWC" or "CHW")",
           input_layout);
    }
  }

  // Not const, so that batches write their files once and in order.
  void run(Batch& batch) {  // NOLINT(readability-make-member-function-const)
    int position = 0;
    const auto plan = [&](Sample& sample) {
      const Tensor& input = sample.input(0);
      io::write_file_atomically(fmt::format("{}-{}-0.ppm", position++, suffix), as_pnm(input));
      sample.set_output(0, input.shape, input.dtype, input.layout);
      return kernels::Collage{
          .background = {{input.raw().begin(), input.raw().end()}, input.shape}};
    };
    plan_and_run(batch, plan, kernels::assemble, kernels::assemble_batch);
  }

  static std::string save_state() { return {}; }
  static void restore_state(std::string_view /*state*/) {}

  std::string as_pnm(const View& image) const {
    const Layout layout = image.layout.empty() ? input_layout : image.layout;
    require(
        image.dtype == DType::kUint8 && image.rank() == 3 && (layout == "HWC" || layout == "CHW"),
        "the input must be uint8 in HWC or CHW, but is {} of shape {} in \"{}\"", image.dtype,
        image.shape, image.layout);
    kernels::CopyParams to_hwc;
    Shape shape;
    for (const char letter : {'H', 'W', 'C'}) {
      const int source = layout.find(letter);
      to_hwc.axes[shape.rank()] = {source, 0, 1, 0, image.shape[source]};
      shape.push_back(image.shape[source]);
    }
    require(shape[2] == 1 || shape[2] == 3, "the input has {} channels, not 1 or 3", shape[2]);

    std::string file = fmt::format("P{}\n{} {}\n255\n", shape[2] == 1 ? 5 : 6, shape[1], shape[0]);
    const size_t header = file.size();
    file.resize(header + image.bytes());
    kernels::copy({image, {file.data() + header, shape, image.dtype}, to_hwc});
    return file;
  }
};

const auto registered = register_op<DumpImage>("DumpImage");

}  // namespace
}  // namespace headrace::arrays
