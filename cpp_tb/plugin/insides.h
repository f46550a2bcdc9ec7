// Copies the testbench's inside_ ports, which show the SM's state while `inspect` is set.
#pragma once

#include <cstring>

#include "Vsm_tb.h"
#include "sc_models/sm_insides.h"

namespace smx {

inline void sample_insides(const Vsm_tb& rtl, SmInsides& insides) {
  constexpr unsigned kSchedulers = sizeof rtl.inside_reader / sizeof(CData);
  constexpr unsigned kWarps = sizeof rtl.inside_pending / sizeof rtl.inside_pending[0];
  const auto work = [&](unsigned scheduler, unsigned unit) {
    return SmInsides::Work{rtl.inside_busy[scheduler][unit] != 0,
                           rtl.inside_worker[scheduler][unit], rtl.inside_pc[scheduler][unit]};
  };
  for (unsigned i = 0; i < kSchedulers; ++i) {
    SmInsides::Partition& partition = insides.partitions[i];
    partition.reader = rtl.inside_reader[i];
    for (unsigned bank = 0; bank < kRegisterBanks; ++bank)
      partition.reads[bank] = rtl.inside_reads[i][bank];
    for (unsigned unit = 0; unit < partition.units.size(); ++unit)
      partition.units[unit] = work(i, unit);
    if (i % 2 == 0) insides.shared_alus[i / 2] = work(i, partition.units.size());
  }
  for (unsigned slot = 0; slot < kWarps; ++slot) {
    const auto& masks = rtl.inside_masks[slot % kSchedulers];
    const WarpMasks warps{masks[0], masks[1], masks[2], masks[3], masks[4],
                          masks[5], masks[6], masks[7], masks[8]};
    SmInsides::Warp& warp = insides.warps[slot];
    warp.condition = warps.condition(slot / kSchedulers);
    if (warp.condition == WarpCondition::Absent) continue;
    std::memcpy(warp.pending_registers.data(), rtl.inside_pending[slot].data(),
                sizeof warp.pending_registers);
    warp.pending_flags =
        rtl.inside_pending[slot].data()[sizeof warp.pending_registers / sizeof(EData)];
  }
}

}  // namespace smx
