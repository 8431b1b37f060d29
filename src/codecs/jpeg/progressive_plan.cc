#include "codecs/jpeg/progressive_plan.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "codecs/common/bytes.h"

namespace headrace::codecs::jpeg {
namespace {

// A scan costs a pass over the image, and a segment some setting up, however few their bytes.
constexpr size_t kMostScans = 128, kMostSegments = 16384;

constexpr int kLargestShift = 13;
constexpr int kSmoothedCoefficients = 10;  // libjpeg guesses at these while they lack bits
constexpr uint8_t kFirstRestart = 0xD0;

class ScanReader {
 public:
  ScanReader(Bytes file, JpegHeader& header, ProgressiveImage& image)
      : file_(file), header_(header), image_(image) {}

  bool read_all() {
    // Aligning a segment adds at most three bytes, where the file has a marker of two.
    image_.stream =
        scratch<uint8_t>(file_.size() + kMostSegments + ProgressiveImage::kStreamPadding);
    for (;;) {
      if (image_.scans.size() == kMostScans || !read_scan()) return false;
      if (has_text_at(file_, at_, "\xff\xd9")) break;
      if (!read_next_scan(file_, at_, header_)) return false;
    }
    append_zeros(ProgressiveImage::kStreamPadding);
    return std::ranges::all_of(std::span(progress_).first(header_.component_count), is_sharp);
  }

 private:
  struct Progress {
    Progress() { shifts.fill(-1); }

    std::array<int8_t, kBlockSize> shifts;  // of the last scan that had each coefficient
    uint8_t turns = 0;
  };

  static bool is_sharp(const Progress& progress) {
    const auto smoothed = std::span(progress.shifts).first(kSmoothedCoefficients);
    return std::ranges::count(smoothed, 0) == kSmoothedCoefficients;
  }

  bool read_scan() {
    const Bytes fields = header_.scan_header, band = fields.last(3);
    const int count = fields[0], shift = band[2] & 15, shift_before = band[2] >> 4;
    Scan scan{.first = band[0],
              .last = band[1],
              .shift = static_cast<uint8_t>(shift),
              .refines = shift_before != 0};
    if (scan.first == 0 ? scan.last != 0 : count != 1 || scan.last < scan.first) return false;
    if (scan.last >= kBlockSize || shift > kLargestShift) return false;
    if (scan.refines && shift_before != shift + 1) return false;

    int c = -1;
    for (int i = 0; i < count; ++i) {
      const int previous = c;
      c = find_component(fields[1 + 2 * i]);
      if (c <= previous || !note_progress(scan, progress_[c])) return false;
      if (!add_code(scan, c, fields[2 + 2 * i])) return false;
      add_blocks(scan, c, /*interleaved=*/count > 1);
    }
    const BlockGrid mcus =
        count == 1 ? image_.grids[c]
                   : BlockGrid{static_cast<uint32_t>(image_.frame.plan.mcus_across),
                               static_cast<uint32_t>(divide_up(header_.height, 8 * header_.max_v))};
    scan.mcus_across = mcus.across;
    image_.scans.push_back(scan);
    return read_segments(mcus.across * mcus.down);
  }

  // -1 if there is none.
  int find_component(int id) const {
    for (int c = 0; c < header_.component_count; ++c) {
      if (header_.components[c].id == id) return c;
    }
    return -1;
  }

  static bool note_progress(Scan& scan, Progress& progress) {
    if (scan.first > 0 && progress.shifts[0] < 0) return false;
    const auto band = std::span(progress.shifts).subspan(scan.first, scan.last - scan.first + 1);
    const int expected = scan.refines ? scan.shift + 1 : -1;
    if (std::ranges::count(band, expected) != std::ssize(band)) return false;
    if (scan.refines && scan.first > 0) scan.turn = ++progress.turns;
    std::ranges::fill(band, scan.shift);
    return true;
  }

  bool add_code(Scan& scan, int c, uint8_t slots) {
    const bool for_dc = scan.first == 0;
    if (for_dc && scan.refines) return true;
    const auto& tables = for_dc ? header_.dc_tables : header_.ac_tables;
    const size_t slot = for_dc ? slots >> 4 : slots & 15;
    scan.codes[c] = image_.codes.size();
    return slot < tables.size() && read_code(tables[slot], for_dc, image_.codes.emplace_back());
  }

  void add_blocks(Scan& scan, uint8_t c, bool interleaved) const {
    const uint8_t h = interleaved ? header_.components[c].h : 1;
    const uint8_t v = interleaved ? header_.components[c].v : 1;
    for (uint8_t dy = 0; dy < v; ++dy) {
      for (uint8_t dx = 0; dx < h; ++dx) scan.blocks[scan.blocks_per_mcu++] = {c, h, v, dx, dy};
    }
  }

  bool read_segments(uint32_t mcus) {
    const uint32_t scan = image_.scans.size() - 1;
    const uint32_t interval = header_.restart_interval == 0 ? mcus : header_.restart_interval;
    at_ = header_.scan_offset;
    for (uint32_t first = 0; first < mcus; first += interval) {
      if (first > 0) {
        if (file_[at_ + 1] != kFirstRestart + (first / interval - 1) % 8) return false;
        at_ += 2;
      }
      const uint32_t offset = image_.stream_size;
      if (image_.segments.size() == kMostSegments || !copy_to_marker()) return false;
      const uint32_t bytes = image_.stream_size - offset;
      image_.segments.push_back({scan, first, std::min(interval, mcus - first), offset, bytes});
      append_zeros(-bytes % 4);
    }
    return true;
  }

  // False if the file ends first.
  bool copy_to_marker() {
    for (;; at_ += 2) {
      uint8_t* to = image_.stream.data() + image_.stream_size;
      const auto* end =
          static_cast<uint8_t*>(memccpy(to, file_.data() + at_, 0xFF, file_.size() - at_));
      if (end == nullptr) return false;
      const size_t plain = end - to - 1;
      at_ += plain;
      image_.stream_size += plain;
      if (at_ + 1 == file_.size()) return false;
      if (file_[at_ + 1] != 0) return !is_filled_data();
      ++image_.stream_size;
    }
  }

  // A marker may be preceded by any number of FF, but libjpeg takes FF FF 00 for data.
  bool is_filled_data() {
    while (at_ + 2 < file_.size() && file_[at_ + 1] == 0xFF) ++at_;
    return file_[at_ + 1] == 0;
  }

  void append_zeros(size_t count) {
    std::fill_n(image_.stream.data() + image_.stream_size, count, 0);
    image_.stream_size += count;
  }

  Bytes file_;
  size_t at_ = 0;
  JpegHeader& header_;
  ProgressiveImage& image_;
  std::array<Progress, kMostComponents> progress_;
};

}  // namespace

std::optional<ProgressiveImage> plan_progressive(Bytes file, const DecodeParams& params) {
  if (!params.info.is_progressive_jpeg) return {};
  JpegHeader header = read_jpeg_header(file);
  if (!header.progressive) return {};

  ProgressiveImage image{};
  if (!plan_window(file, header, params, image.frame)) return {};
  for (int c = 0; c < header.component_count; ++c) {
    image.grids[c] = {static_cast<uint32_t>(divide_up(header.width_of(header.components[c]), 8)),
                      static_cast<uint32_t>(divide_up(header.height_of(header.components[c]), 8))};
  }
  if (!ScanReader(file, header, image).read_all()) return {};
  return image;
}

}  // namespace headrace::codecs::jpeg
