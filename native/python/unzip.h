// From Python's pairs of strings to Arrow's layout, without a loop in Python.
#pragma once

#include <nanobind/nanobind.h>

namespace stsnn {

// For a list or tuple of two-string lists or tuples: the left offsets and bytes, then the right.
// None for anything else, which Python then converts or explains.
nanobind::object unzip(nanobind::handle pairs);

}  // namespace stsnn
