// Builds the GPU that a user asked for: the functional model, or the chip with its choice of SMs.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sc_models/device.h"
#include "sc_models/sm_interface.h"

namespace smx {

namespace trace {
class Tracer;
}

enum class Model : uint8_t { Functional, SystemC, Rtl, Cosim };

struct ModelOptions {
  Model model = Model::SystemC;
  // The SMs that are RTL, or in lock-step; the rest are SystemC. By default all are.
  std::optional<std::vector<unsigned>> rtl_sms{};
  trace::Tracer* tracer = nullptr;         // For waveforms and exports.
  std::filesystem::path library_folder{};  // Holds the RTL plug-in of the default size.
  RunOptions run{};
};

// The SMs of a chip. The model is not the functional one.
SmFactory make_sm_factory(const Settings& settings, const ModelOptions& options);

// A process can make one chip.
std::unique_ptr<Device> make_device(const Settings& settings, const ModelOptions& options);

}  // namespace smx
