// What `headrace info` and `headrace bench` need of the library.
#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "codecs/jpeg/encoder.h"
#include "codecs/libraries.h"
#include "core/dali_version.h"
#include "core/gpu_requirements.h"
#include "kernels/common/simd_target.h"
#include "python/bindings.h"

namespace headrace::python {

void bind_about(nb::module_& module) {
  module.attr("gpu_architectures") = HEADRACE_GPU_ARCHITECTURES;
  module.attr("cuda_version") = HEADRACE_CUDA_VERSION;
  module.def("problem_with_driver", gpu::problem_with_driver);
  module.def("problem_with_card", gpu::problem_with_card);
  module.def("simd_target", kernels::simd_target);
  module.def("codec_libraries", codecs::describe_libraries);
  module.def("follows_dali_2", [] { return chosen_dali_version() == DaliVersion::k2_4; });

  using Image = nb::ndarray<const uint8_t, nb::shape<-1, -1, 3>, nb::c_contig, nb::device::cpu>;
  module.def("encode_jpeg", [](const Image& image, int quality) {
    const std::vector<uint8_t> file =
        codecs::encode_jpeg(image.data(), image.shape(0), image.shape(1), quality);
    return nb::bytes(file.data(), file.size());
  });
}

}  // namespace headrace::python
