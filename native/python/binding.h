// What the files that make up the module stsnn._native share.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "model.h"

namespace nb = nanobind;

namespace stsnn {

template <typename T>
using Column = nb::ndarray<T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Rows = Column<const int64_t>;
using Results = nb::ndarray<float, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
using Arrays = std::map<std::string, nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>>;
using TextColumn = std::pair<Column<const uint8_t>, Rows>;  // Arrow's layout: bytes and offsets
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

struct OwnedModel {
  OwnedModel(Arrays given, const std::optional<std::string>& kernels);

  Arrays arrays;
  Model model;
};

inline void expect(bool holds, const char* message) {
  if (!holds) throw nb::value_error(message);
}

// Without a name, the best that the processor has
const Kernels& kernels_named(const std::optional<std::string>& name);
std::vector<std::string_view> views_of(const std::vector<TextColumn>& columns);
void bind_search(nb::module_& module);

}  // namespace stsnn
