#include "postings.h"

#include <algorithm>
#include <cmath>

namespace stsnn {
namespace {

constexpr size_t kMostRows[] = {128, 1024};
constexpr ptrdiff_t kAllHeld = 32, kFirstHeld = 4;
// Columns of `Fingerprints`
constexpr size_t kLetters = 4, kAllInitials = 5, kContentInitials = 6, kHashes = 11, kAcronyms = 11;

// The first entry that is not below `value`. It has no branch to mispredict.
const uint64_t* first_from(Run run, uint64_t value) {
  auto size = static_cast<size_t>(run.end - run.begin);
  if (size == 0) return run.begin;
  for (; size > 1; size -= size / 2) {
    __builtin_prefetch(run.begin + size / 4);
    __builtin_prefetch(run.begin + size / 2 + size / 4);
    run.begin += run.begin[size / 2 - 1] < value ? size / 2 : 0;
  }
  return run.begin + (*run.begin < value ? 1 : 0);
}

// A term's entries, or the first `most` of them
Run entries_of(Run run, Term term, ptrdiff_t most) {
  const uint64_t lowest = uint64_t{term} << 32U;
  run.begin = first_from(run, lowest);
  run.end = run.begin + std::min(most, run.end - run.begin);
  if (run.begin == run.end || *run.begin >> 32U != term) return {run.begin, run.begin};
  return {run.begin, first_from(run, lowest | 0xFFFFFFFFU)};
}

uint32_t row_of(uint64_t entry) { return static_cast<uint32_t>(entry); }

// Rows come in runs, which would crowd a hash table. The two factors' product is 1.
uint32_t mixed(uint32_t row) { return row * 0x9E3779B1U; }
uint32_t unmixed(uint32_t key) { return key * 0x0E8B2F51U; }

}  // namespace

void RareTerms::add_best(const std::vector<Run>& runs, const std::vector<Term>& terms, size_t count,
                         Findable findable, size_t size, std::vector<int64_t>& rows) {
  const auto most = static_cast<ptrdiff_t>(std::clamp(size / 100, kMostRows[0], kMostRows[1]));
  found_.clear();
  size_t entries = 0;
  for (const Term term : terms) {
    const size_t own = kind_of(term);
    if (own != kind::WORD && own != kind::NUMBER && own != kind::WHOLE) continue;
    const size_t first = found_.size();
    ptrdiff_t total = 0;
    for (const Run run : runs) {
      const Run part = found_.emplace_back(entries_of(run, term, most + 1), 0).first;
      total += part.end - part.begin;
    }
    if (total == 0 || total > most) {
      found_.resize(first);
      continue;
    }
    const double rarity = std::log(static_cast<double>(size) / static_cast<double>(total) + 1);
    for (size_t at = first; at < found_.size(); ++at) found_[at].second = rarity * rarity;
    entries += static_cast<size_t>(total);
  }
  weights_.reset(2 * std::min(entries, findable.size));
  for (const auto& [run, weight] : found_) {
    for (const uint64_t* entry = run.begin; entry != run.end; ++entry) {
      if (findable.has(row_of(*entry))) weights_[mixed(row_of(*entry))] += weight;
    }
  }
  auto& used = weights_.used();
  count = std::min(count, used.size());
  std::partial_sort(used.data(), used.data() + count, used.data() + used.size(),
                    [](const auto* one, const auto* other) {
                      return one->value > other->value || (one->value == other->value &&
                                                           unmixed(one->key) < unmixed(other->key));
                    });
  for (size_t at = 0; at < count; ++at) rows.push_back(unmixed(used[at]->key));
}

void add_respelled(const std::vector<Run>& runs, const Fingerprints& found, std::string_view text,
                   Findable findable, std::vector<int64_t>& rows) {
  const auto add = [&](Term term) {
    for (const Run run : runs) {
      Run own = entries_of(run, term, kAllHeld + 1);
      if (own.end - own.begin > kAllHeld) own.end = own.begin + kFirstHeld;
      for (; own.begin != own.end; ++own.begin) {
        if (findable.has(row_of(*own.begin))) rows.push_back(row_of(*own.begin));
      }
    }
  };
  for (size_t column = 0; column < kHashes; ++column) {
    const bool is_key = column < kLetters;  // any reading of the keys meets any other
    if (found[column] == 0 || (is_key && column > 0 && found[column] == found[column - 1]))
      continue;
    const Term term = static_cast<Term>((found[column] >> 32U) + (is_key ? 0 : 2 * column)) | 1U;
    add(term);
    if ((column == kAllInitials || column == kContentInitials) && found[kAcronyms] > 0)
      add(term ^ 1U);
  }
  add(crc32(text));
}

}  // namespace stsnn
