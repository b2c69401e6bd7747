// Reading numbers: the rule set "english-1", as in stsnn/tables/digits.py and quantities.py.
#pragma once

#include "analysis.h"

namespace stsnn {

// Appends the text's quantities, lists their words in `runs`, and flags those as numbers.
void read_quantities(const Vocabulary& vocabulary, const Word* words, const char32_t* characters,
                     Token* tokens, size_t count, std::vector<Quantity>& quantities,
                     std::vector<NumberRun>& runs);

}  // namespace stsnn
