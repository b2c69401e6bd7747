// Compiled once for each instruction set, so it must not use an inline function that another file
// might share: the linker could give that file this one's instructions.
#include "kernels.h"

#include "kernels_matching.h"
#include "kernels_networks.h"
#include "kernels_pooling.h"
#include "kernels_search.h"

namespace stsnn {

extern const Kernels STSNN_KERNELS;
const Kernels STSNN_KERNELS = {STSNN_KERNELS_NAME, add_floats,     dot,           normalise,
                               add_rows,           window,         add_products,  similarities,
                               best_matches,       link_strengths, match_profile, word_network,
                               head_units,         scan_codes};

}  // namespace stsnn
