// The part of stsnn._native that stsnn/search calls.
#include <nanobind/stl/array.h>
#include <nanobind/stl/variant.h>

#include <algorithm>

#include "binding.h"
#include "inverted_file.h"
#include "neighbours.h"
#include "search.h"

namespace stsnn {
namespace {

template <typename T>
using Table = nb::ndarray<T, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
using Runs = std::vector<Column<const uint64_t>>;
using Counts = nb::ndarray<const int32_t, nb::c_contig, nb::device::cpu>;  // as in `Statistics`
using Overlaps = nb::ndarray<float, nb::shape<-1, 4, kTermKinds>, nb::c_contig, nb::device::cpu>;
// Vectors, their rows, their codes, the codes' scales, and the largest scale
using CodedVectors =
    std::tuple<Table<const float>, Rows, Table<const uint8_t>, Column<const float>, float>;

template <typename T>
nb::bytes bytes_of(const std::vector<T>& values) {
  return nb::bytes(values.data(), values.size() * sizeof(T));
}

// The terms, then their offsets
std::pair<nb::bytes, nb::bytes> terms_of(const TextColumn& column) {
  std::vector<Term> terms;
  std::vector<int64_t> offsets{0};
  {
    const nb::gil_scoped_release released;
    TermFinder finder;
    for (const auto view : views_of({column})) {
      const auto& own = finder.distinct(view);
      terms.insert(terms.end(), own.begin(), own.end());
      offsets.push_back(static_cast<int64_t>(terms.size()));
    }
  }
  return {bytes_of(terms), bytes_of(offsets)};
}

TermCounts counts_of(const Counts& counts) {
  if (counts.ndim() == 1 && counts.size() == kTermSlots) return {counts.data(), nullptr, 0};
  expect(counts.ndim() == 2 && counts.shape(0) == 2, "the counts have the wrong shape");
  static constexpr int32_t kNone = 0;  // an empty array may have no address
  const int32_t* slots = counts.size() > 0 ? counts.data() : &kNone;
  return {slots + counts.shape(1), slots, counts.shape(1)};
}

void overlaps(const TextColumn& column, const Rows& left, const Rows& right, const Counts& counts,
              int64_t total, const Overlaps& results) {
  expect(left.size() == results.shape(0) && right.size() == left.size(),
         "the results have the wrong shape");
  const auto views = views_of({column});
  std::vector<std::vector<Term>> terms(views.size());  // each has the whole text's, once found
  TermFinder finder;
  const auto terms_at = [&](int64_t row) -> const std::vector<Term>& {
    auto& own = terms.at(static_cast<size_t>(row));
    if (own.empty()) own = finder.distinct(views[row]);
    return own;
  };
  TermMatcher matcher(counts_of(counts), total);
  auto* found = reinterpret_cast<Overlap*>(results.data());
  for (size_t row = 0; row < left.size(); ++row) {
    if (row == 0 || left(row) != left(row - 1)) matcher.ask(terms_at(left(row)));
    matcher.compare(terms_at(right(row)), found[row]);
  }
}

void code_vectors(const Table<const float>& vectors, const Table<uint8_t>& codes,
                  const Column<float>& scales) {
  const size_t dimensions = vectors.shape(1);
  expect(codes.shape(0) == vectors.shape(0) && scales.size() == vectors.shape(0) &&
             codes.shape(1) == round_up(dimensions, BLOCK_COLUMNS),
         "the codes have the wrong shape");
  for (size_t row = 0; row < scales.size(); ++row) {
    scales(row) = write_codes(vectors.data() + row * dimensions, dimensions,
                              codes.data() + row * codes.shape(1));
  }
}

HeldVectors held_vectors(const CodedVectors& coded, size_t dimensions) {
  const auto& [vectors, rows, codes, scales, coarsest] = coded;
  const size_t count = rows.size();
  const size_t width = round_up(dimensions, BLOCK_COLUMNS);
  expect(vectors.size() == count * dimensions && codes.size() == count * width &&
             scales.size() == count,
         "the vectors have the wrong shape");
  return {vectors.data(),
          dimensions,
          rows.data(),
          {codes.data(), scales.data(), nullptr, count, width},
          coarsest};
}

void nearest(const CodedVectors& coded, const Table<const float>& queries,
             const Table<float>& products, const Table<int64_t>& rows,
             const std::optional<std::string>& kernels) {
  expect(products.shape(0) == queries.shape(0) && rows.shape(0) == queries.shape(0) &&
             products.shape(1) == rows.shape(1),
         "the results have the wrong shape");
  find_nearest(kernels_named(kernels), held_vectors(coded, queries.shape(1)), queries.data(),
               queries.shape(0), rows.shape(1), products.data(), rows.data());
}

void make_file(InvertedFile* file, const Table<const float>& centroids) {
  expect(centroids.size() > 0, "there are no centroids");
  new (file) InvertedFile(kernels_named(std::nullopt), centroids.data(), centroids.shape(0),
                          centroids.shape(1));
}

void add_to_file(InvertedFile& file, const Table<const float>& vectors, const Rows& rows,
                 const Rows& lists) {
  expect(vectors.shape(1) == file.dimensions() && rows.size() == vectors.shape(0) &&
             lists.size() == rows.size(),
         "the vectors have the wrong shape");
  for (size_t at = 0; at < rows.size(); ++at)
    file.add(vectors.data() + at * file.dimensions(), rows(at), static_cast<size_t>(lists(at)));
}

// The widths of `rows` and `lists` say how many of each a query gets.
void search_file(const InvertedFile& file, const Table<const float>& queries, size_t most_scanned,
                 size_t sure, float least, const Table<float>& cosines, const Table<int64_t>& rows,
                 const Table<int64_t>& lists) {
  const size_t count = queries.shape(0);
  const Wanted wanted{rows.shape(1), std::min(sure, rows.shape(1)), least};
  expect(queries.shape(1) == file.dimensions() && wanted.count > 0 && rows.shape(0) == count &&
             cosines.size() == rows.size() && lists.shape(0) == count && lists.shape(1) > 0,
         "the results have the wrong shape");
  file.find_lists(queries.data(), count, lists.shape(1), lists.data());
  file.search(queries.data(), count, lists.data(), lists.shape(1), most_scanned, wanted,
              cosines.data(), rows.data());
}

// What an index's searches share, whatever texts it holds
struct SearchRules {
  SearchRules(const OwnedModel& owned, const std::array<Evidence, 3>& gate,
              std::vector<Term> function_words, const MatchRule::Networks& choices,
              const MatchRule::Networks& samenesses, std::vector<Term> fillers)
      : model(owned.model),
        ranker{gate, std::move(function_words)},
        rule(choices, samenesses, std::move(fillers)) {}

  const Model& model;
  Ranker ranker;
  MatchRule rule;
};

// `fold` is `native_search._folded`. It must outlive the result.
Preparer preparer_for(const SearchRules& rules, nb::handle fold) {
  return {rules.model, [fold](std::string_view text) {
            const nb::gil_scoped_acquire acquired;
            using Parts = std::tuple<std::string, std::string, std::string, size_t, uint32_t>;
            auto [whole, start, words, named, numerals] = nb::cast<Parts>(fold(text));
            return Folded{std::move(whole), std::move(start), {std::move(words), named, numerals}};
          }};
}

// Texts outside ASCII need Python, so they wait for a query that meets them.
void prepare(const SearchRules& rules, PreparedTexts& kept, const TextColumn& column) {
  Preparer preparer(rules.model, nullptr);
  std::vector<std::unique_ptr<Prepared>> unkept;
  for (const auto view : views_of({column})) {
    if (!kept.is_full() && is_ascii(view)) kept.get(view, preparer, unkept);
  }
}

// One version of a namespace. It holds the arrays that its `collection` points into.
struct OwnedCollection {
  OwnedCollection(const TextColumn& texts, const Column<const bool>& is_findable,
                  const Counts& counts, int64_t count, float mean_share,
                  const Column<const float>& mean_vector, const Runs& postings,
                  const Runs& respellings, size_t by_terms, size_t rows)
      : arrays(texts, is_findable, counts, mean_vector, postings, respellings),
        dimensions(mean_vector.size()),
        collection{[&own = std::get<0>(arrays)](int64_t row) { return text_at(own, row); },
                   {is_findable.data(), is_findable.size()},
                   {counts_of(counts), count, mean_share},
                   mean_vector.data(),
                   runs_of(postings),
                   runs_of(respellings),
                   by_terms,
                   rows} {}
  OwnedCollection(const OwnedCollection&) = delete;
  OwnedCollection& operator=(const OwnedCollection&) = delete;
  ~OwnedCollection() = default;

  static std::string_view text_at(const TextColumn& column, int64_t row) {
    const auto& [data, offsets] = column;
    expect(row >= 0 && static_cast<size_t>(row) + 1 < offsets.size(), "a row is not in the index");
    const int64_t* ends = offsets.data() + row;
    expect(0 <= ends[0] && ends[0] <= ends[1] && static_cast<size_t>(ends[1]) <= data.shape(0),
           "the offsets must rise within the data");
    return {reinterpret_cast<const char*>(data.data()) + ends[0],
            static_cast<size_t>(ends[1] - ends[0])};
  }

  static std::vector<Run> runs_of(const Runs& runs) {
    std::vector<Run> found;
    found.reserve(runs.size());
    for (const auto& run : runs) found.push_back({run.data(), run.data() + run.size()});
    return found;
  }

  std::tuple<TextColumn, Column<const bool>, Counts, Column<const float>, Runs, Runs> arrays;
  size_t dimensions;
  Collection collection;
};

// Vectors to scan, how many of them each query gets, and what is first taken from its own vector
using Scanned = std::tuple<CodedVectors, size_t, Column<const float>>;
// Otherwise, each query's rows by their vectors, padded with -1; or one line of rows for all.
using Near = std::variant<Table<const int64_t>, Scanned>;

std::vector<int64_t> scanned_rows(const Model& model, const Scanned& scanned,
                                  const std::vector<std::unique_ptr<Prepared>>& queries) {
  const auto& [coded, count, centre] = scanned;
  const size_t dimensions = model.dimensions();
  expect(centre.size() == dimensions, "the vectors have the wrong shape");
  std::vector<float> vectors(queries.size() * dimensions);
  for (size_t at = 0; at < queries.size(); ++at) {
    std::transform(queries[at]->vector(), queries[at]->vector() + dimensions, centre.data(),
                   &vectors[at * dimensions], std::minus<>());
  }
  std::vector<float> products(queries.size() * count);
  std::vector<int64_t> rows(products.size());
  find_nearest(model.kernels, held_vectors(coded, dimensions), vectors.data(), queries.size(),
               count, products.data(), rows.data());
  return rows;
}

// The hits, and for each query the probability that any candidate is its match
std::pair<nb::bytes, nb::bytes> search(const SearchRules& rules, PreparedTexts& kept,
                                       nb::handle fold, const OwnedCollection& owned,
                                       const std::vector<std::string_view>& texts, const Near& near,
                                       size_t most) {
  expect(owned.dimensions == rules.model.dimensions(), "the vectors have the wrong shape");
  std::vector<Hit> hits;
  std::vector<float> answered(texts.size());
  {
    const nb::gil_scoped_release released;
    Preparer preparer = preparer_for(rules, fold);
    std::vector<std::unique_ptr<Prepared>> queries;
    queries.reserve(texts.size());
    for (const auto text : texts) queries.push_back(preparer.prepare(text));

    std::vector<int64_t> scanned;
    const int64_t* rows = nullptr;
    size_t count = 0;
    size_t step = 0;
    if (const auto* given = std::get_if<0>(&near)) {
      expect(given->shape(0) == 1 || given->shape(0) == texts.size(), "the rows are too few");
      rows = given->data();
      count = given->shape(1);
      step = given->shape(0) == 1 ? 0 : count;
    } else {
      scanned = scanned_rows(rules.model, std::get<1>(near), queries);
      rows = scanned.data();
      count = step = std::get<1>(std::get<1>(near));
    }
    Searcher searcher(rules.model, rules.ranker, rules.rule, owned.collection, kept, preparer);
    for (size_t at = 0; at < queries.size(); ++at) {
      if (queries[at]->is_blank()) continue;
      answered[at] = searcher.search(*queries[at], static_cast<int64_t>(at), rows + at * step,
                                     count, most, hits);
    }
  }
  return {bytes_of(hits), bytes_of(answered)};
}

}  // namespace

void bind_search(nb::module_& module) {
  const auto out = nb::arg().noconvert();
  module.def("terms", terms_of);
  module.def("overlap", overlaps, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), out,
             WithoutGil());
  module.def("code_vectors", code_vectors, nb::arg(), out, out, WithoutGil());
  module.def("nearest", nearest, nb::arg(), nb::arg(), out, out, nb::arg().none(), WithoutGil());

  nb::class_<InvertedFile>(module, "InvertedFile")
      .def("__init__", make_file)
      .def("add", add_to_file)
      .def("search", search_file, nb::arg(), nb::arg(), nb::arg(), nb::arg(), out, out, out,
           WithoutGil());
  nb::class_<PreparedTexts>(module, "PreparedTexts")
      .def(nb::init<size_t, size_t>())
      .def_prop_ro("is_full", &PreparedTexts::is_full);
  nb::class_<OwnedCollection>(module, "Collection")
      .def(nb::init<const TextColumn&, const Column<const bool>&, const Counts&, int64_t, float,
                    const Column<const float>&, const Runs&, const Runs&, size_t, size_t>());
  nb::class_<SearchRules>(module, "SearchRules")
      .def(nb::init<const OwnedModel&, const std::array<Evidence, 3>&, std::vector<Term>,
                    const MatchRule::Networks&, const MatchRule::Networks&, std::vector<Term>>(),
           nb::keep_alive<1, 2>())
      .def("prepare", prepare, WithoutGil())
      .def("search", search);
}

}  // namespace stsnn
