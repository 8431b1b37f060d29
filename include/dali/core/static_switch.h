// Turns a value that is known at run time into one that templates can use:
//
//   TYPE_SWITCH(input.type(), type2id, T, (uint8_t, float), (scale<T>(ws);), (DALI_FAIL("...");));
#pragma once

#include "dali/glue/for_each.h"

#define DALI_REMOVE_PAREN(code) HEADRACE_UNWRAP(code)

#define HEADRACE_TYPE_CASE(id_of, Name, code, Type) \
  case id_of<Type>::value: {                        \
    using Name [[maybe_unused]] = Type;             \
    HEADRACE_UNWRAP(code);                          \
  } break;

#define HEADRACE_VALUE_CASE(unused, name, code, value) \
  case value: {                                        \
    [[maybe_unused]] constexpr auto name = value;      \
    HEADRACE_UNWRAP(code);                             \
  } break;

#define HEADRACE_SWITCH(value, Case, id_of, name, list, code, otherwise) \
  switch (value) {                                                       \
    HEADRACE_EACH(Case, id_of, name, code, HEADRACE_UNWRAP(list))        \
    default: {                                                           \
      HEADRACE_UNWRAP(otherwise);                                        \
    }                                                                    \
  }

#define TYPE_SWITCH(id, id_of, Name, types, code, otherwise) \
  HEADRACE_SWITCH(id, HEADRACE_TYPE_CASE, id_of, Name, types, code, otherwise)

#define VALUE_SWITCH(value, name, values, code, otherwise) \
  HEADRACE_SWITCH(value, HEADRACE_VALUE_CASE, _, name, values, code, otherwise)

#define BOOL_SWITCH(condition, name, code)        \
  if (condition) {                                \
    [[maybe_unused]] constexpr bool name = true;  \
    HEADRACE_UNWRAP(code);                        \
  } else {                                        \
    [[maybe_unused]] constexpr bool name = false; \
    HEADRACE_UNWRAP(code);                        \
  }
