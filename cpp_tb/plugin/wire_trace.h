// The RTL's signals as VCD text, in memory.
#pragma once

#include <cstdint>
#include <string>

#include "Vsm_tb.h"

#if VM_TRACE
#include <verilated_vcd_c.h>
#endif

namespace smx {

#if VM_TRACE
class WireTrace final : private VerilatedVcdFile {
 public:
  static constexpr bool kAvailable = true;

  explicit WireTrace(Vsm_tb& rtl) { rtl.trace(&vcd_, kAllLevels); }

  void dump(uint64_t cycle, std::string& text) {
    text_ = &text;
    if (!vcd_.isOpen()) vcd_.open("memory");
    vcd_.dump(cycle);
    vcd_.flush();
    text_ = nullptr;
  }

 private:
  static constexpr int kAllLevels = 99;

  bool open(const std::string& /*name*/) override { return true; }
  void close() override {}
  ssize_t write(const char* bytes, ssize_t count) override {
    if (text_ != nullptr) text_->append(bytes, count);
    return count;
  }

  std::string* text_ = nullptr;
  VerilatedVcdC vcd_{this};
};
#else
class WireTrace {
 public:
  static constexpr bool kAvailable = false;

  explicit WireTrace(Vsm_tb& /*rtl*/) {}
  void dump(uint64_t /*cycle*/, std::string& /*text*/) {}
};
#endif

}  // namespace smx
