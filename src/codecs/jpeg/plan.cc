#include "codecs/jpeg/plan.h"

#include <algorithm>
#include <array>
#include <span>

#include "codecs/jpeg/header.h"
#include "codecs/jpeg/standard_tables.h"

namespace headrace::codecs::jpeg {
namespace {

constexpr size_t kLargestFile = size_t{1} << 28;  // so that positions in bits fit 32 bits

using Component = JpegHeader::Component;

std::span<const Component> components_of(const JpegHeader& header) {
  return std::span(header.components).first(header.component_count);
}

bool suits_our_decoders(const JpegHeader& header) {
  if (!header.regular_segments || header.arithmetic) return false;
  if (header.component_count > kMostComponents) return false;
  uint32_t blocks = 0;
  for (const Component& component : components_of(header)) {
    if (header.max_h % component.h != 0 || header.max_v % component.v != 0) return false;
    if (component.quant_table >= std::ssize(header.quant_tables)) return false;
    if (header.quant_tables[component.quant_table].empty()) return false;
    blocks += component.h * component.v;
  }
  return blocks <= kMostBlocksPerMcu;
}

// Symbol 0 is an unchanged DC value, or the end of a block. Returns 0 if it has no code.
int length_of_symbol_0(Bytes table) {
  const Bytes symbols = table.subspan(kLongestCode);
  auto rank = std::ranges::find(symbols, 0) - symbols.begin();
  for (int length = 1; length <= kLongestCode; ++length) {
    rank -= table[length - 1];
    if (rank < 0) return length;
  }
  return 0;
}

DcAndAc<Bytes> tables_of(const JpegHeader& header, const Component& component) {
  const Bytes dc = header.dc_tables[component.dc_table], ac = header.ac_tables[component.ac_table];
  return {dc.empty() ? standard_dc_table(component.dc_table) : dc,
          ac.empty() ? standard_ac_table(component.ac_table) : ac};
}

// Fills in the codes, and which block of an MCU uses which. False if one is invalid.
bool plan_mcu(const JpegHeader& header, Plan& plan, Coding& coding) {
  ScanLayout& scan = plan.scan;
  std::array<DcAndAc<Bytes>, kMostComponents> pairs;
  uint32_t flat_mcu_bits = 0;
  bool can_be_flat = true;
  for (int c = 0; c < header.component_count; ++c) {
    const Component& component = header.components[c];
    const DcAndAc<Bytes> tables = tables_of(header, component);
    uint32_t pair = 0;
    while (pair < scan.pair_count && !(std::ranges::equal(pairs[pair].dc, tables.dc) &&
                                       std::ranges::equal(pairs[pair].ac, tables.ac))) {
      ++pair;
    }
    if (pair == scan.pair_count) {
      pairs[scan.pair_count++] = tables;
      if (!read_code(tables.dc, true, coding.codes[pair].dc)) return false;
      if (!read_code(tables.ac, false, coding.codes[pair].ac)) return false;
    }
    const int flat_dc = length_of_symbol_0(tables.dc), flat_ac = length_of_symbol_0(tables.ac);
    can_be_flat &= flat_dc != 0 && flat_ac != 0;

    plan.planes[c].pair = static_cast<int>(pair);
    plan.planes[c].first_block_in_mcu = static_cast<int>(scan.blocks_per_mcu);
    for (int i = 0; i < component.h * component.v; ++i, ++scan.blocks_per_mcu) {
      scan.block_components |= c << (2 * scan.blocks_per_mcu);
      scan.block_pairs |= pair << (2 * scan.blocks_per_mcu);
      flat_mcu_bits += flat_dc + flat_ac;
    }
  }
  // With one pair of tables, nothing in the data tells one block of an MCU from another.
  scan.period = scan.pair_count == 1 ? 1 : scan.blocks_per_mcu;
  scan.flat_bits = can_be_flat ? flat_mcu_bits / (scan.blocks_per_mcu / scan.period) : 0;
  return true;
}

void read_quant_table(Bytes table, std::span<uint16_t, kBlockSize> quant) {
  for (size_t i = 0; i < quant.size(); ++i) {
    quant[i] = table.size() == quant.size() ? table[i] : table[2 * i] << 8 | table[2 * i + 1];
  }
}

void plan_plane(const JpegHeader& header, const Component& component, Window window, Plane& plane) {
  plane.h = component.h;
  plane.v = component.v;
  plane.step_x = header.max_h / component.h;
  plane.step_y = header.max_v / component.v;

  // libjpeg smooths only when it doubles, and not across a component of one or two samples.
  const int width = header.width_of(component), height = header.height_of(component);
  plane.smooth_x = plane.step_x == 2 && plane.step_y <= 2 && width > 2;
  plane.smooth_y = plane.step_y == 2 && (plane.step_x == 1 || plane.smooth_x);

  // A smoothed pixel draws on the sample of the pixel beside it.
  const int margin_x = plane.smooth_x ? 1 : 0, margin_y = plane.smooth_y ? 1 : 0;
  plane.left = std::max(0, window.x - margin_x) / plane.step_x / 8 * 8;
  plane.top = std::max(0, window.y - margin_y) / plane.step_y / 8 * 8;
  plane.right = std::min(width - 1, (window.x + window.width - 1 + margin_x) / plane.step_x);
  plane.bottom = std::min(height - 1, (window.y + window.height - 1 + margin_y) / plane.step_y);
}

// Takes in at least the rows that libjpeg reads for the window, so as to notice what it notices.
void plan_rows(const JpegHeader& header, bool has_end, Plan& plan) {
  const int mcu_height = 8 * header.max_v, rows = divide_up(header.height, mcu_height);
  const int margin = header.max_v > 1 ? header.max_v : 0;
  const int first_row = std::max(0, plan.window.y - margin) / mcu_height;
  const int end_y = plan.window.y + plan.window.height + margin, at_once = header.mcu_rows_at_once;
  const int end_row = std::min(rows, divide_up(end_y, at_once * mcu_height) * at_once);

  ScanLayout& scan = plan.scan;
  const uint32_t blocks_per_row = plan.mcus_across * scan.blocks_per_mcu;
  scan.first_kept_block = first_row * blocks_per_row;
  scan.kept_blocks = (end_row - first_row) * blocks_per_row;
  scan.blocks_needed = (has_end ? end_row : rows) * blocks_per_row;
  scan.blocks_per_interval = header.restart_interval == 0
                                 ? scan.blocks_needed
                                 : header.restart_interval * scan.blocks_per_mcu;
  scan.intervals_needed = (scan.blocks_needed - 1) / scan.blocks_per_interval + 1;
}

}  // namespace

bool read_code(Bytes table, bool for_dc, HuffmanCode& code) {
  if (table.empty()) return false;
  uint32_t limit = 0, symbols_before = 0;
  for (int length = 1; length <= kLongestCode; ++length) {
    limit += table[length - 1] << (kLongestCode - length);
    if (limit > 0xFFFF) return false;  // a code of all ones would be taken for padding
    code.limits[length] = limit;
    code.symbols_before[length] = symbols_before;
    symbols_before += table[length - 1];
  }
  const Bytes symbols = table.subspan(kLongestCode);
  std::ranges::copy(symbols, code.symbols);
  code.for_dc = for_dc;
  return !for_dc || std::ranges::all_of(symbols, [](int bits) { return bits <= 15; });
}

bool plan_window(Bytes file, const JpegHeader& header, const DecodeParams& params,
                 PlannedImage& image) {
  check_window(params, header.height, header.width);
  if (file.size() > kLargestFile || !suits_our_decoders(header)) return false;

  Plan& plan = image.plan;
  plan.scan_offset = header.scan_offset;
  plan.file_size = file.size();
  plan.mcus_across = divide_up(header.width, 8 * header.max_h);
  plan.stored_as_rgb = header.stored_as_rgb;
  plan.window = params.window;
  plan.type = params.type;
  plan.channels = output_channels(params.info, params.type);
  plan.plane_count = plan.channels == 1 && !plan.stored_as_rgb ? 1 : header.component_count;
  for (int c = 0; c < plan.plane_count; ++c) {
    const Component& component = header.components[c];
    read_quant_table(header.quant_tables[component.quant_table], image.coding.quant[c]);
    plan_plane(header, component, params.window, plan.planes[c]);
  }
  return true;
}

std::optional<PlannedImage> plan_image(Bytes file, const DecodeParams& params) {
  if (params.info.format != ImageFormat::kJpeg || params.info.is_progressive_jpeg) return {};
  const JpegHeader header = read_jpeg_header(file);
  if (header.progressive || !header.regular_scan) return {};

  PlannedImage image{};
  if (!plan_window(file, header, params, image)) return {};
  if (!plan_mcu(header, image.plan, image.coding)) return {};
  plan_rows(header, has_end_marker(file, header.scan_offset), image.plan);
  return image;
}

}  // namespace headrace::codecs::jpeg
