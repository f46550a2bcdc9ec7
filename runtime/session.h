// One run: the model that the options ask for, and the reports at its end.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "runtime/recorder.h"
#include "runtime/run_request.h"
#include "sc_models/device.h"

namespace smx {

// Throws Error for a bad option or an output file that cannot be written. Builds nothing.
void check_request(const RunRequest& request);

// Those of its GPU, with its changes. Throws Error.
Settings settings_for(const RunRequest& request);

// Makes the request's paths hold in any working directory.
RunRequest with_absolute_paths(RunRequest request);

// build/lib, whether the caller is the smx command or one of the libraries in there.
std::string library_folder();

class Session {
 public:
  // `on_progress` is called many times a second while a kernel runs.
  explicit Session(const RunRequest& request, std::function<void()> on_progress = {});

  Device& device() { return *device_; }

  // Writes the run's files, and prints the summary if it is complete. A run that failed has no
  // statistics. Throws Error, once it has tried every file.
  void finish(Ending ending);
  void set_repeatable(bool repeatable) { repeatable_ = repeatable; }

 private:
  Report make_report() const;

  bool repeatable_ = true;
  RunRequest request_;
  std::vector<std::unique_ptr<Recorder>> recorders_;
  std::unique_ptr<Device> device_;
};

}  // namespace smx
