// An SM's FST file. Cycle N starts at N nanoseconds.
#pragma once

#include <cstdint>

#include "Vsm_tb.h"
#include "arch/error.h"

#if VM_TRACE
#include <verilated_fst_c.h>
#endif

namespace smx {

#if VM_TRACE
class Waveform {
 public:
  Waveform(Vsm_tb& rtl, const char* file) {
    rtl.trace(&fst_, kAllLevels);
    fst_.open(file);
    if (!fst_.isOpen()) throw Error("cannot write the waveform {}", file);
  }

  void dump_first_half(uint64_t cycle) { fst_.dump(cycle * kPicoseconds); }
  void dump_second_half(uint64_t cycle) { fst_.dump(cycle * kPicoseconds + kPicoseconds / 2); }

 private:
  static constexpr int kAllLevels = 99;
  static constexpr uint64_t kPicoseconds = 1000;

  VerilatedFstC fst_;
};
#else
class Waveform {
 public:
  Waveform(Vsm_tb& /*rtl*/, const char* file) {
    throw Error("cannot write {}: this RTL model was built without tracing", file);
  }
  void dump_first_half(uint64_t /*cycle*/) {}
  void dump_second_half(uint64_t /*cycle*/) {}
};
#endif

}  // namespace smx
