// The hashes by which search finds a text's respellings. stsnn/runtime/fingerprints.py has the
// meaning of each, and tensor_fingerprints.py the definition.
#pragma once

#include <array>

#include "analysis.h"

namespace stsnn {

constexpr size_t kFingerprintColumns = 15;
using Fingerprints = std::array<Hash, kFingerprintColumns>;

Fingerprints fingerprints_of(const Model& model, const Analysis& analysis, size_t text);

}  // namespace stsnn
