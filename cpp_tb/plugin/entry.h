// What an RTL plug-in exports.
#pragma once

#include <string>

#include "sc_models/sm_interface.h"

namespace smx {

class RtlSm : public SmModel {
 public:
  // Each step appends to `vcd` the signals that have changed, and the first step their declarations
  // too. Null stops that. Only a plug-in that was built to trace appends anything.
  virtual void trace_wires(std::string* vcd) = 0;
};

}  // namespace smx

// The caller owns the result.
extern "C" [[gnu::visibility("default")]] smx::RtlSm* smx_make_rtl_sm(const smx::Settings& settings,
                                                                      unsigned sm);
