#include "codecs/jpeg/standard_tables.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <new>
#include <numeric>
#include <span>
#include <vector>

#include <jpeglib.h>  // needs <cstdio> first

namespace headrace::codecs {
namespace {

constexpr int kSlots = 2;

std::vector<uint8_t> as_stored(const JHUFF_TBL& table) {
  const auto counts = std::span(table.bits).subspan(1);
  const int symbols = std::accumulate(counts.begin(), counts.end(), 0);
  std::vector<uint8_t> bytes(counts.size() + symbols);
  std::copy_n(table.huffval, symbols, std::ranges::copy(counts, bytes.begin()).out);
  return bytes;
}

// They are the ones that libjpeg's encoder starts with.
struct StandardTables {
  StandardTables() {
    jpeg_compress_struct encoder;
    jpeg_error_mgr errors;
    encoder.err = jpeg_std_error(&errors);
    errors.error_exit = [](j_common_ptr) { throw std::bad_alloc(); };
    jpeg_create_compress(&encoder);
    encoder.in_color_space = JCS_RGB;
    encoder.input_components = 3;
    jpeg_set_defaults(&encoder);
    for (int slot = 0; slot < kSlots; ++slot) {
      dc[slot] = as_stored(*encoder.dc_huff_tbl_ptrs[slot]);
      ac[slot] = as_stored(*encoder.ac_huff_tbl_ptrs[slot]);
    }
    jpeg_destroy_compress(&encoder);
  }

  std::array<std::vector<uint8_t>, kSlots> dc, ac;
};

const StandardTables& standard_tables() {
  static const auto* tables = new StandardTables;  // workers may outlive static destructors
  return *tables;
}

}  // namespace

Bytes standard_dc_table(int slot) { return slot < kSlots ? standard_tables().dc[slot] : Bytes(); }
Bytes standard_ac_table(int slot) { return slot < kSlots ? standard_tables().ac[slot] : Bytes(); }

}  // namespace headrace::codecs
