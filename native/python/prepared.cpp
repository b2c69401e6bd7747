#include "prepared.h"

#include <algorithm>

namespace stsnn {
namespace {

constexpr size_t kLongest = 400;  // characters whose terms a hit's probability reads

template <typename... Vectors>
size_t bytes_in(const Vectors&... vectors) {
  return ((vectors.size() * sizeof(typename Vectors::value_type)) + ...);
}

size_t bytes_of(const Prepared& own) {
  const Analysis& analysis = own.analysis;
  return sizeof(own) + bytes_in(own.text, own.terms, own.terms_of_start, own.words.spaced,
                                analysis.texts, analysis.vectors, analysis.tokens,
                                analysis.characters, analysis.quantities, analysis.composed_words,
                                analysis.composed_vectors);
}

}  // namespace

bool is_ascii(std::string_view text) {
  return std::all_of(text.begin(), text.end(), [](uint8_t byte) { return byte < 128; });
}

std::unique_ptr<Prepared> Preparer::prepare(std::string_view text) {
  auto made = std::make_unique<Prepared>();
  made->text = text;
  analysis_.clear();
  analyser_.add(model_, text);
  analyser_.finish(model_, analysis_);
  made->analysis = analysis_;  // a copy has no spare room
  const auto read = [&](std::string_view whole, std::string_view start) {
    made->terms = finder_.distinct(whole);
    if (start != whole) made->terms_of_start = finder_.distinct(start);
  };
  if (is_ascii(text)) {
    read(text, text.substr(0, kLongest));
    made->words = plain_words_of_ascii(text);
  } else {
    Folded folded = fold_(text);
    read(folded.whole, folded.start);
    made->words = std::move(folded.words);
  }
  return made;
}

PreparedTexts::PreparedTexts(size_t most_texts, size_t most_bytes)
    : slots_(2 * most_texts + 1), most_texts_(most_texts), most_bytes_(most_bytes) {}

PreparedTexts::~PreparedTexts() {
  for (const auto& slot : slots_) delete slot.load();
}

void PreparedTexts::prefetch(const std::vector<std::string_view>& texts) const {
  constexpr size_t kAtOnce = 32;
  const std::atomic<const Prepared*>* own[kAtOnce];
  for (size_t first = 0; first < texts.size(); first += kAtOnce) {
    const size_t count = std::min(kAtOnce, texts.size() - first);
    for (size_t at = 0; at < count; ++at) {
      own[at] = &slots_[std::hash<std::string_view>()(texts[first + at]) % slots_.size()];
      __builtin_prefetch(own[at]);
    }
    for (size_t at = 0; at < count; ++at) {
      const auto* held = reinterpret_cast<const char*>(own[at]->load());
      for (size_t byte = 0; held != nullptr && byte < sizeof(Prepared); byte += 64)
        __builtin_prefetch(held + byte);
    }
    for (size_t at = 0; at < count; ++at) {
      if (const Prepared* held = own[at]->load()) __builtin_prefetch(held->text.data());
    }
  }
}

const Prepared& PreparedTexts::get(std::string_view text, Preparer& preparer,
                                   std::vector<std::unique_ptr<Prepared>>& unkept) {
  std::unique_ptr<Prepared> made;
  for (size_t at = std::hash<std::string_view>()(text);; ++at) {
    auto& slot = slots_[at % slots_.size()];
    const Prepared* held = slot.load();
    if (held == nullptr) {
      if (!made) {
        made = preparer.prepare(text);
        if (bytes_ >= most_bytes_ || texts_++ >= most_texts_)
          return *unkept.emplace_back(std::move(made));
        bytes_ += bytes_of(*made);
      }
      if (slot.compare_exchange_strong(held, made.get())) return *made.release();
    }
    if (held->text == text) return *held;
  }
}

}  // namespace stsnn
