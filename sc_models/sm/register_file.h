// One scheduler's registers and predicates. The collector accounts for the banks.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "arch/execute.h"
#include "sc_models/huge_pages.h"
#include "sc_models/sm/unit.h"
#include "sc_models/sm_interface.h"

namespace smx::sm {

class RegisterFile : public sc_module {
 public:
  RegisterFile(const sc_module_name& name, unsigned registers)
      : sc_module(name), registers_(registers, huge_pages()) {}

  void reset() { std::fill(registers_.begin(), registers_.end(), Lanes{}); }

  void launch(unsigned warp, const WarpLaunch& launch) {
    thread_ids_[warp] = launch.thread_ids;
    warps_[warp] = {.registers = &registers_.at(launch.register_base),
                    .thread_ids = &thread_ids_[warp]};
  }

  WarpState& of(unsigned warp) { return warps_[warp]; }
  Lanes& at(unsigned index) { return registers_.at(index); }

  Lanes saved_predicates(unsigned warp) const {
    Lanes words{};
    std::ranges::copy(warps_[warp].predicates, words.begin());
    words[kTruePredicate] = 0;
    return words;
  }

  void restore_predicates(unsigned warp, const Lanes& words) {
    std::copy_n(words.begin(), kPredicates, warps_[warp].predicates.begin());
    warps_[warp].predicates[kTruePredicate] = kAllLanes;
  }

  const Lanes& read(unsigned warp, uint8_t reg) const {
    static constexpr Lanes kZero{};
    return reg == kZeroRegister ? kZero : warps_[warp].registers[reg];
  }

 private:
  std::pmr::vector<Lanes> registers_;
  std::array<WarpState, kMaxSchedulerWarps> warps_{};
  std::array<Lanes, kMaxSchedulerWarps> thread_ids_{};
};

}  // namespace smx::sm
