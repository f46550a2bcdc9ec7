// For tests of what stops a kernel.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>

#include "sc_models/device.h"

namespace smx::test {

// The message of the KernelFault or LaunchError that `action` must throw.
template <typename Fault>
std::string message_of(typename Fault::Kind kind, const std::function<void()>& action) {
  try {
    action();
  } catch (const Fault& fault) {
    EXPECT_EQ(fault.kind(), kind) << fault.what();
    return fault.what();
  }
  return "no fault";
}

}  // namespace smx::test
