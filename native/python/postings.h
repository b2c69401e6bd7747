// Looking rows up by their terms and fingerprints, as in stsnn/search/postings.py.
#pragma once

#include <vector>

#include "fingerprints.h"
#include "terms.h"

namespace stsnn {

// Entries are term << 32 | row, in rising order.
struct Run {
  const uint64_t* begin;
  const uint64_t* end;
};

// Which rows are neither removed nor empty
struct Findable {
  [[nodiscard]] bool has(uint64_t row) const { return row < size && flags[row]; }

  const bool* flags;
  size_t size;
};

class RareTerms {
 public:
  // Appends the `count` rows that share the most terms that are rare among `size` rows.
  void add_best(const std::vector<Run>& runs, const std::vector<Term>& terms, size_t count,
                Findable findable, size_t size, std::vector<int64_t>& rows);

 private:
  std::vector<std::pair<Run, double>> found_;
  HashTable<double> weights_;
};

// Appends the rows that share a fingerprint with a text, as in stsnn/search/respellings.py.
void add_respelled(const std::vector<Run>& runs, const Fingerprints& found, std::string_view text,
                   Findable findable, std::vector<int64_t>& rows);

}  // namespace stsnn
