// The module stsnn._native. Its Python callers bring the threads.
#include "binding.h"

#include <algorithm>
#include <memory>

#include "comparer.h"
#include "fingerprints.h"
#include "model_file.h"
#include "unzip.h"

namespace stsnn {
namespace {

Tensors as_tensors(const Arrays& arrays) {
  // In the order of `Type`
  const nb::dlpack::dtype types[] = {
      nb::dtype<uint8_t>(), nb::dtype<int8_t>(),  nb::dtype<uint16_t>(), nb::dtype<int16_t>(),
      nb::dtype<int32_t>(), nb::dtype<int64_t>(), nb::dtype<float>(),    nb::dtype<double>()};
  Tensors tensors;
  for (const auto& [name, array] : arrays) {
    const auto type =
        static_cast<Type>(std::find(std::begin(types), std::end(types), array.dtype()) - types);
    require(type != Type::COUNT && array.ndim() <= 2, name, "has the wrong type or shape");
    tensors.by_name[name] = {type, array.ndim() > 0 ? array.shape(0) : 1,
                             array.ndim() > 1 ? array.shape(1) : 1, array.data()};
  }
  return tensors;
}

struct Texts {
  [[nodiscard]] TextAt at(int64_t row) const { return rows.at(static_cast<size_t>(row)); }

  const Model* model = nullptr;  // only to be compared with the one in use
  std::vector<std::shared_ptr<const Analysis>> parts;
  std::vector<TextAt> rows;
};

Texts analyse(const OwnedModel& owned, const std::vector<TextColumn>& columns) {
  const auto views = views_of(columns);
  size_t bytes = 0;
  for (const auto view : views) bytes += view.size();
  const auto analysis = std::make_shared<Analysis>();
  analysis->reserve(views.size(), bytes, owned.model.dimensions());
  Analyser analyser;
  for (const auto view : views) {
    if (analyser.is_full()) analyser.finish(owned.model, *analysis);
    analyser.add(owned.model, view);
  }
  analyser.finish(owned.model, *analysis);
  Texts texts{&owned.model, {analysis}, std::vector<TextAt>(views.size())};
  for (size_t row = 0; row < views.size(); ++row) texts.rows[row] = {analysis.get(), row};
  return texts;
}

Texts join(const OwnedModel& owned, const std::vector<const Texts*>& parts) {
  Texts whole{&owned.model, {}, {}};
  for (const Texts* part : parts) {
    expect(part != nullptr && part->model == whole.model, "the texts are another model's");
    whole.parts.insert(whole.parts.end(), part->parts.begin(), part->parts.end());
    whole.rows.insert(whole.rows.end(), part->rows.begin(), part->rows.end());
  }
  return whole;
}

void expect_shape(const Model& model, const Rows& left, const Rows& right, const Results& results) {
  const size_t width = results.shape(1);
  expect(left.size() == results.shape(0) && right.size() == left.size() &&
             (width == 1 || width == 2 || width == model.feature_count + 2),
         "the results have the wrong shape");
}

// The width of `results` says which: the score; that and the equivalence; or the head's inputs.
void write_row(Comparer& comparer, const Results& results, size_t row) {
  const size_t width = results.shape(1);
  float* values = results.data() + row * width;
  if (width > 2) {
    comparer.head_inputs(values);
    return;
  }
  values[0] = comparer.score();
  if (width == 2) values[1] = comparer.equivalence();
}

void compare(const OwnedModel& owned, const Texts& texts, const Rows& left, const Rows& right,
             const Results& results) {
  expect(texts.model == &owned.model, "the texts are another model's");
  expect_shape(owned.model, left, right, results);
  Comparer comparer;
  for (size_t row = 0; row < left.size(); ++row) {
    comparer.take(owned.model, texts.at(left(row)), texts.at(right(row)));
    write_row(comparer, results, row);
  }
}

// For texts that are used once: a pair is analysed just before it is compared, and stays in cache.
void analyse_and_compare(const OwnedModel& owned, const std::vector<TextColumn>& columns,
                         const Rows& left, const Rows& right, const Results& results) {
  expect_shape(owned.model, left, right, results);
  const auto views = views_of(columns);
  const auto texts_of = [&](size_t row) {
    return TextPair{views.at(static_cast<size_t>(left(row))),
                    views.at(static_cast<size_t>(right(row)))};
  };
  Comparer comparer;
  comparer.take_each(owned.model, left.size(), texts_of,
                     [&](size_t row) { write_row(comparer, results, row); });
}

void copy_vectors(const OwnedModel& owned, const Texts& texts, const Rows& rows,
                  const Results& vectors) {
  const size_t width = owned.model.dimensions();
  expect(texts.model == &owned.model, "the texts are another model's");
  expect(vectors.shape(0) == rows.size() && vectors.shape(1) == width,
         "the results have the wrong shape");
  for (size_t at = 0; at < rows.size(); ++at) {
    const TextAt text = texts.at(rows(at));
    std::copy_n(&text.analysis->vectors[text.row * width], width, vectors.data() + at * width);
  }
}

template <typename Of>
void fill_hashes(const Texts& texts, const Column<int64_t>& hashes, Of hash_of) {
  expect(hashes.size() == texts.rows.size(), "the results have the wrong shape");
  std::transform(texts.rows.begin(), texts.rows.end(), hashes.data(), [&](TextAt text) {
    return static_cast<int64_t>(hash_of(*text.analysis, text.row));
  });
}

Hash identity(const Analysis& analysis, size_t row) {
  return analysis.texts[row].is_blank ? 0 : analysis.texts[row].identity | 1U;
}

using FingerprintRows =
    nb::ndarray<int64_t, nb::shape<-1, kFingerprintColumns>, nb::c_contig, nb::device::cpu>;

void fingerprints(const OwnedModel& owned, const Texts& texts, const FingerprintRows& results) {
  expect(texts.model == &owned.model, "the texts are another model's");
  expect(results.shape(0) == texts.rows.size(), "the results have the wrong shape");
  int64_t* next = results.data();
  for (const TextAt text : texts.rows) {
    for (const Hash hash : fingerprints_of(owned.model, *text.analysis, text.row))
      *next++ = static_cast<int64_t>(hash);
  }
}

float score_one(const OwnedModel& owned, std::string_view left, std::string_view right) {
  Comparer comparer;
  comparer.take(owned.model, left, right);
  return comparer.score();
}

// Each text's folded words, and the hashes of their accents
nb::list split_texts(const Arrays& arrays, const std::vector<std::string>& texts) {
  const Tokenizer tokenizer(as_tensors(arrays));
  SplitText split;
  nb::list all;
  for (const auto& text : texts) {
    tokenizer.split(text, split);
    nb::list words;
    for (size_t at = 0; at < split.word_count; ++at) {
      const SplitWord& word = split.words[at];
      PyObject* spelled = PyUnicode_DecodeUTF32(
          reinterpret_cast<const char*>(&split.characters[word.start]),
          static_cast<Py_ssize_t>(word.length * sizeof(char32_t)), nullptr, nullptr);
      if (spelled == nullptr) throw nb::python_error();
      words.append(nb::make_tuple(nb::steal(spelled), word.marks));
    }
    all.append(words);
  }
  return all;
}

}  // namespace

const Kernels& kernels_named(const std::optional<std::string>& name) {
  const Kernels* kernels = find_kernels(name ? name->c_str() : nullptr);
  if (kernels == nullptr) throw nb::value_error("this processor has no such kernels");
  return *kernels;
}

OwnedModel::OwnedModel(Arrays given, const std::optional<std::string>& kernels)
    : arrays(std::move(given)), model(as_tensors(arrays), kernels_named(kernels)) {}

std::vector<std::string_view> views_of(const std::vector<TextColumn>& columns) {
  std::vector<std::string_view> views;
  for (const auto& [data, offsets] : columns) {
    const int64_t* first = offsets.data();
    const int64_t* end = first + offsets.size();
    expect(first != end && *first >= 0 && std::is_sorted(first, end) &&
               static_cast<size_t>(end[-1]) <= data.size(),
           "the offsets must rise within the data");
    const auto* characters = reinterpret_cast<const char*>(data.data());
    for (; first + 1 != end; ++first)
      views.emplace_back(characters + first[0], first[1] - first[0]);
  }
  return views;
}

}  // namespace stsnn

NB_MODULE(_native, module) {     // NOLINT(performance-unnecessary-value-param)
  using namespace stsnn;         // NOLINT(google-build-using-namespace)
  nb::set_leak_warnings(false);  // a scorer that lives until the process ends is no leak
  const nb::exception<ModelError> model_error(module, "ModelError", PyExc_ValueError);
  const nb::exception<TextError> text_error(module, "TextError", PyExc_ValueError);
  module.def("unzip", unzip);
  module.def("split", split_texts);
  module.def("has_kernels",
             [](const std::string& name) { return find_kernels(name.c_str()) != nullptr; });
  module.def("model_file", [](const Arrays& arrays) {
    const std::string bytes = write_model_file(as_tensors(arrays));
    return nb::bytes(bytes.data(), bytes.size());
  });

  nb::class_<Texts>(module, "Texts")
      .def("__len__", [](const Texts& texts) { return texts.rows.size(); })
      .def(
          "identities",
          [](const Texts& texts, const Column<int64_t>& out) { fill_hashes(texts, out, identity); },
          nb::arg().noconvert())
      .def(
          "number_hashes",
          [](const Texts& texts, const Column<int64_t>& out) {
            fill_hashes(texts, out, number_hash);
          },
          nb::arg().noconvert());

  nb::class_<OwnedModel>(module, "Model")
      .def(nb::init<Arrays, const std::optional<std::string>&>(), nb::arg("arrays"),
           nb::arg("kernels").none())
      .def_prop_ro("kernels", [](const OwnedModel& owned) { return owned.model.kernels.name; })
      .def_prop_ro("dimensions", [](const OwnedModel& owned) { return owned.model.dimensions(); })
      .def("score", score_one, WithoutGil())
      .def("analyse", analyse, nb::keep_alive<0, 1>(), WithoutGil())
      .def("join", join, nb::keep_alive<0, 1>(), WithoutGil())
      .def("compare", compare, nb::arg(), nb::arg(), nb::arg(), nb::arg().noconvert(), WithoutGil())
      .def("compare", analyse_and_compare, nb::arg(), nb::arg(), nb::arg(), nb::arg().noconvert(),
           WithoutGil())
      .def("fingerprints", fingerprints, nb::arg(), nb::arg().noconvert(), WithoutGil())
      .def("copy_vectors", copy_vectors, nb::arg(), nb::arg(), nb::arg().noconvert(), WithoutGil());
  bind_search(module);
}
