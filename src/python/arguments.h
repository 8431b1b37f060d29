// Arguments' values, between Python and specs.
#pragma once

#include "op/argument.h"
#include "python/bindings.h"

namespace headrace::python {

// Python passes every value as a list of one type; normalizing unwraps the scalars.
ArgValue value_from(const nb::list& items);

nb::object value_to_python(const ArgValue& value);

}  // namespace headrace::python
