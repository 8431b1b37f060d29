#include "codecs/video/bitstream.h"

#include <algorithm>
#include <array>
#include <bit>

#include "codecs/common/bytes.h"
#include "core/error.h"

namespace headrace::codecs::video {
namespace {

constexpr std::array<uint8_t, 3> kStartCode{0, 0, 1};

// Removes a length and that many bytes from the front, and gives those.
Bytes take_unit(Bytes& rest, size_t length_bytes) {
  const bool has_length = rest.size() >= length_bytes;
  const uint64_t size = has_length ? read_number(rest, 0, length_bytes, std::endian::big) : 0;
  require(has_length && size <= rest.size() - length_bytes,
          "the file is damaged: a part of a packet is longer than the whole");
  const Bytes unit = rest.subspan(length_bytes, size);
  rest = rest.subspan(length_bytes + size);
  return unit;
}

// Leaves out empty ones.
std::vector<Bytes> units_of(Bytes rest, size_t length_bytes) {
  std::vector<Bytes> units;
  if (length_bytes > 0) {
    while (rest.size() > length_bytes) units.push_back(take_unit(rest, length_bytes));
  } else {
    const auto next_code = [&](Bytes::iterator from) {
      return std::search(from, rest.end(), kStartCode.begin(), kStartCode.end());
    };
    for (auto code = next_code(rest.begin()); code != rest.end();) {
      const auto begin = code + kStartCode.size();
      code = next_code(begin);
      units.emplace_back(begin, code);
    }
  }
  std::erase_if(units, [](Bytes unit) { return unit.empty(); });
  return units;
}

int unit_type(Codec codec, Bytes unit) {
  return codec == Codec::kH264 ? unit[0] & 31 : codec == Codec::kHevc ? unit[0] >> 1 & 63 : unit[0];
}

bool is_picture(Codec codec, int type) {
  if (codec == Codec::kH264) return type >= 1 && type <= 5;
  return codec == Codec::kHevc ? type < 32 : type == 0xB6;
}

// For the first slice of an H.264 picture, whose type follows a single set bit.
bool is_intra_slice(Bytes unit) {
  if (unit.size() < 2) return false;
  const auto code = static_cast<uint8_t>(unit[1] << 1);
  const int zeros = std::countl_zero(code);
  return zeros <= 3 && ((code >> (7 - 2 * zeros)) - 1) % 5 == 2;
}

void write_unit(Bytes unit, std::vector<uint8_t>& out) {
  out.insert(out.end(), kStartCode.begin(), kStartCode.end());
  out.insert(out.end(), unit.begin(), unit.end());
}

}  // namespace

Bitstream::Bitstream(Codec codec, Bytes header) : codec_(codec), header_(header) {
  const size_t field = codec == Codec::kH264 ? 4 : 21;
  if (has_units() && header.size() > field + 1 && header[0] == 1) {
    length_bytes_ = (header[field] & 3) + 1;
  }
}

Bitstream::Traits Bitstream::traits_of(Bytes packet) const {
  if (!has_units()) return {};
  Traits traits{.can_start = false, .is_disposable = true};
  bool has_picture = false;
  for (const Bytes unit : units_of(packet, length_bytes_)) {
    const int type = unit_type(codec_, unit);
    if (!is_picture(codec_, type)) {
      // Delimiters, filling and notes change nothing for later frames.
      traits.is_disposable &=
          codec_ == Codec::kH264 ? type == 6 || type == 9 || type == 12 : type == 35 || type >= 38;
    } else if (codec_ == Codec::kH264) {
      if (!has_picture) traits.can_start = type == 5 || is_intra_slice(unit);
      traits.may_be_open = type != 5;
      traits.is_disposable &= (unit[0] & 0x60) == 0;
    } else {
      traits.can_start = type >= 16;
      traits.is_disposable &= type < 16 && type % 2 == 0;
      if (unit.size() > 1) traits.layer = unit[1] & 7;
    }
    has_picture |= is_picture(codec_, type);
  }
  traits.is_disposable &= has_picture;
  return traits;
}

Bytes Bitstream::header_in(Codec codec, Bytes packet) {
  if (codec != Codec::kH264 && codec != Codec::kHevc && codec != Codec::kMpeg4) return {};
  for (const Bytes unit : units_of(packet, 0)) {
    if (is_picture(codec, unit_type(codec, unit))) {
      return {packet.data(), unit.data() - kStartCode.size()};
    }
  }
  return {};
}

void Bitstream::write_header(std::vector<uint8_t>& out) const {
  if (!has_units()) return;
  if (length_bytes_ == 0) return write_packet(header_, out);
  Bytes rest = header_.subspan(codec_ == Codec::kH264 ? 5 : 22);
  const auto take_number = [&](size_t bytes) {
    require(rest.size() >= bytes, "the file is damaged: its codec's header is cut short");
    const uint64_t number = read_number(rest, 0, bytes, std::endian::big);
    rest = rest.subspan(bytes);
    return number;
  };
  const uint64_t lists = codec_ == Codec::kH264 ? 2 : take_number(1);
  for (uint64_t list = 0; list < lists; list++) {
    const uint64_t count =
        codec_ == Codec::kH264 ? take_number(1) & (list == 0 ? 31 : 255) : take_number(3) & 0xFFFF;
    for (uint64_t i = 0; i < count; i++) write_unit(take_unit(rest, 2), out);
  }
}

void Bitstream::write_packet(Bytes packet, std::vector<uint8_t>& out) const {
  if (length_bytes_ == 0) {
    out.insert(out.end(), packet.begin(), packet.end());
    return;
  }
  for (const Bytes unit : units_of(packet, length_bytes_)) write_unit(unit, out);
}

}  // namespace headrace::codecs::video
