// Something that watches a run and makes a file of it.
#pragma once

#include <cstdint>

#include "runtime/report.h"
#include "sc_models/observer.h"

namespace smx {

enum class Ending : uint8_t {
  Complete,
  Stopped,  // By the user. The statistics hold what was done so far.
  Failed    // The statistics mean nothing.
};

class Recorder : public Observer {
 public:
  // Called once, however the run ends. Throws Error if the file cannot be written.
  virtual void finish(const Report& report, Ending ending) = 0;
};

}  // namespace smx
