// Reads a JPEG's segments up to a scan, without allocating or building tables.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "codecs/common/image_info.h"
#include "core/rounding.h"

namespace headrace::codecs {

// Its spans point into the file.
struct JpegHeader {
  struct Component {
    int id = 0;
    int h = 1, v = 1;  // sampling factors
    int quant_table = 0, dc_table = 0, ac_table = 0;
  };

  int height = 0, width = 0;
  int component_count = 0;
  std::array<Component, 4> components;
  int max_h = 1, max_v = 1;
  int mcu_rows_at_once = 1;  // that libjpeg reads
  bool progressive = false, arithmetic = false;
  bool stored_as_rgb = false;
  Bytes exif;  // empty if there is none

  bool regular_segments = true;  // libjpeg objects to none of them
  bool regular_scan = true;      // it holds every component, in order
  Bytes scan_header;
  size_t scan_offset = 0;    // of the entropy-coded data
  int restart_interval = 0;  // in MCUs; 0 for none

  // Empty where the file defines none.
  std::array<Bytes, 4> quant_tables;          // 64 values of one or two bytes, in zigzag order
  std::array<Bytes, 4> dc_tables, ac_tables;  // the number of codes of each length, then symbols

  // In samples.
  int width_of(const Component& component) const { return divide_up(width * component.h, max_h); }
  int height_of(const Component& component) const { return divide_up(height * component.v, max_v); }
};

// Throws if the header is damaged or cut short, or describes an image that we do not decode.
JpegHeader read_jpeg_header(Bytes file);

// Moves `header` on to the scan whose segments start at `offset`. False if there is none, or if
// anything but Huffman tables, a restart interval or a comment comes before it.
bool read_next_scan(Bytes file, size_t offset, JpegHeader& header);

// Whether the end marker follows `offset`. Without it, only decoding tells if all data is there.
bool has_end_marker(Bytes file, size_t offset);

}  // namespace headrace::codecs
