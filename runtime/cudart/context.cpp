#include "runtime/cudart/context.h"

#include <utility>

namespace smx::cuda {
namespace {

constexpr uintptr_t kLastBuiltInStream = 2;

}  // namespace

void Context::check_stream(Stream stream) const {
  if (static_cast<uintptr_t>(stream) > kLastBuiltInStream && !resources.streams.contains(stream))
    throw BadCall(Status::InvalidResourceHandle, "the stream was never created, or is destroyed");
}

std::byte* Context::device_bytes(uint64_t address, uint64_t count) {
  try {
    return memory().bytes(address, count).data();
  } catch (const Error& error) {
    throw BadCall(Status::InvalidValue, "{}", error.what());
  }
}

void Context::submit(WorkQueue::Work work, bool may_wait_for_program) {
  queue.submit(
      [this, work = std::move(work)] {
        if (resources.lasting_error == Status::Success) work();
      },
      may_wait_for_program);
}

void Context::submit_callback(std::function<void(Status)> callback) {
  queue.submit_callback([this, callback = std::move(callback)]() -> WorkQueue::Work {
    services.flush();
    return [callback, status = resources.lasting_error] { callback(status); };
  });
}

void Context::finish_work(std::optional<uint64_t> number) {
  if (number) {
    queue.wait_for(*number);
  } else {
    queue.wait_until_idle();
  }
  services.flush();
  if (resources.lasting_error != Status::Success) throw QuietStatus{resources.lasting_error};
}

void check_ordinal(int device) {
  if (device != 0)
    throw BadCall(Status::InvalidDevice, "there is no device {}, only device 0", device);
}

uint64_t allocated(std::optional<uint64_t> address, uint64_t bytes) {
  if (!address)
    throw BadCall(Status::MemoryAllocation, "{} bytes do not fit (dram.size_mb)", bytes);
  return *address;
}

}  // namespace smx::cuda
