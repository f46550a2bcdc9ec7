// The lock-step checker: two models of one SM, stepped together.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "sc_models/sm_interface.h"

namespace smx {

// Gives an instruction's text. Without one, a message shows only its mnemonic.
using DescribeInstruction = std::function<std::string(const Instruction&, uint32_t pc)>;

// Both models get the same inputs on every cycle, and neither sees anything of the other. All that
// SmOutputs defines is compared: what issued or why nothing did, every lane of every register and
// predicate written, every lane's address, the load/store unit's event, the request with its data,
// and the blocks that ended. At the first difference step() throws an Error that names the cycle,
// the SM, the warp, instruction and lane where there are such, and both values.
std::unique_ptr<SmModel> make_lock_step(std::unique_ptr<SmModel> systemc,
                                        std::unique_ptr<SmModel> rtl, unsigned sm,
                                        DescribeInstruction describe = {});

}  // namespace smx
