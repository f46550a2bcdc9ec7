// The SystemC model of one streaming multiprocessor.
#pragma once

#include <memory>

#include "sc_models/sm_interface.h"

namespace smx {

// Call it during elaboration: the SM is an sc_module named after its number.
std::unique_ptr<SmModel> make_systemc_sm(const Settings& settings, unsigned sm);

}  // namespace smx
