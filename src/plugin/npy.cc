#include "plugin/npy.h"

#include <algorithm>
#include <cstring>

#include "io/formats/npy.h"
#include "plugin/boundary.h"

namespace headrace::plugin {

HeadraceStatus parse_npy(HeadraceText start, size_t file_size, HeadraceNpyHeader* header) {
  return serve([&] {
    HeadraceNpyHeader whole{.struct_size = read_struct(header, "the header").struct_size,
                            .size = io::npy_header_size(read_text(start))};
    if (start.size >= std::min(whole.size, file_size)) {
      const io::NpyHeader parsed = io::parse_npy_header(read_text(start), file_size);
      static_assert(kMaxRank * sizeof(int64_t) <= sizeof whole.extents);
      whole.dtype = static_cast<int32_t>(parsed.dtype);
      whole.rank = parsed.shape.rank();
      whole.is_fortran = parsed.is_fortran;
      whole.is_swapped = parsed.is_swapped;
      std::copy(parsed.shape.begin(), parsed.shape.end(), whole.extents);
    }
    std::memcpy(header, &whole, std::min(whole.struct_size, sizeof whole));
  });
}

}  // namespace headrace::plugin
