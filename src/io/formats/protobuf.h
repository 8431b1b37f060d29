// Reads protobuf messages that may be damaged. protozero trusts the caller on each field's kind.
#pragma once

#include <protozero/pbf_reader.hpp>

#include <cstdint>
#include <string_view>

#include "core/error.h"

namespace headrace::io {

// Errors give only the cause; the caller says what was being read.
template <class Field>
class Message {
 public:
  explicit Message(std::string_view bytes) : reader_(bytes.data(), bytes.size()) {}

  // Calls `visit(field)` for each field. Those that it does not read are skipped.
  template <class Visit>
  void for_each_field(Visit visit) {
    try {
      while (reader_.next()) {
        is_read_ = false;
        visit(static_cast<Field>(reader_.tag()));
        if (!is_read_) reader_.skip();
      }
    } catch (const protozero::end_of_buffer_exception&) {
      fail("it is cut short, or is another kind of file");
    } catch (const protozero::exception&) {
      fail("it is damaged, or is another kind of file");
    }
  }

  int64_t integer() { return take(Kind::varint).get_int64(); }
  bool boolean() { return integer() != 0; }
  uint64_t fixed64() { return take(Kind::fixed64).get_fixed64(); }
  std::string_view bytes() {
    const protozero::data_view view = take(Kind::length_delimited).get_view();
    return {view.data(), view.size()};
  }

  // Append one occurrence of a repeated field, packed or not.
  template <class List>
  void append_integers(List& list) {
    if (reader_.wire_type() == Kind::varint) return list.push_back(integer());
    for (const int64_t value : take(Kind::length_delimited).get_packed_int64()) {
      list.push_back(value);
    }
  }
  template <class List>
  void append_floats(List& list) {
    if (reader_.wire_type() == Kind::fixed32)
      return list.push_back(take(Kind::fixed32).get_float());
    for (const float value : take(Kind::length_delimited).get_packed_float()) list.push_back(value);
  }

 private:
  using Kind = protozero::pbf_wire_type;

  protozero::pbf_reader& take(Kind kind) {
    require(reader_.wire_type() == kind,
            "it is damaged, or is another kind of file (field {} has the wrong type)",
            reader_.tag());
    is_read_ = true;
    return reader_;
  }

  protozero::pbf_reader reader_;
  bool is_read_ = false;
};

}  // namespace headrace::io
