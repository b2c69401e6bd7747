// Reading numbers: the rule set "english-1", as in stsnn/tables/digits.py and quantities.py.
#pragma once

#include "analysis.h"

namespace stsnn {

Hash number_key(double value);

// Appends the text's quantities, and gives the tokens of each the key of its value.
void read_quantities(const Vocabulary& vocabulary, const Word* words, const char32_t* characters,
                     Token* tokens, size_t count, std::vector<Quantity>& quantities);

}  // namespace stsnn
