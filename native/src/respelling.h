// The rule set "respelling-1", as in stsnn/spelling/.
#pragma once

#include "pair.h"

namespace stsnn {

// The own words of `own` that stand for words of `other`.
void find_respellings(const Model& model, const Side& own, const Side& other,
                      std::vector<Respelling>& found);

}  // namespace stsnn
