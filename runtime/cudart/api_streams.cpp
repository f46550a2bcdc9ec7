// Streams, events and callbacks. All streams share one order (work_queue.h), so a stream never has
// to wait for an event, and waiting for a stream is waiting for all work so far.
#include <memory>

#include "runtime/cudart/context.h"

namespace smx::cuda {
namespace {

constexpr unsigned kEventDisableTiming = 2;
constexpr unsigned kStreamNonBlocking = 1;

EventState& find_event(Context& context, Event event) {
  const auto found = context.resources.events.find(event);
  if (found == context.resources.events.end())
    throw BadCall(Status::InvalidResourceHandle, "the event was never created, or is destroyed");
  return found->second;
}

void check_done(const Context& context, uint64_t work) {
  if (!context.queue.is_done(work)) throw QuietStatus{Status::NotReady};
}

uint64_t recorded_cycle(Context& context, Event event) {
  const EventState& state = find_event(context, event);
  if (!state.timed || !state.cycle) {
    throw BadCall(Status::InvalidResourceHandle,
                  "an event was never recorded, or has timing disabled");
  }
  check_done(context, state.work);
  return *state.cycle;
}

// Answers a question about a stream.
template <typename T>
Status tell(Stream stream, T* answer, T value, const char* function = __builtin_FUNCTION()) {
  const auto body = [&](Context& context) {
    context.check_stream(stream);
    result(answer) = value;
  };
  return call(body, function);
}

}  // namespace

// There is only one priority, so the last form's is dropped.
SMX_EXPORT Status cudaStreamCreateWithFlags(Stream* stream, unsigned flags) {
  return call([&](Context& context) {
    if (flags > kStreamNonBlocking)
      throw BadCall(Status::InvalidValue, "unknown flags {:#x}", flags);
    result(stream) = Stream{context.next_handle++};
    context.resources.streams[*stream] = flags;
  });
}
SMX_EXPORT Status cudaStreamCreate(Stream* stream) { return cudaStreamCreateWithFlags(stream, 0); }
SMX_ALIAS(cudaStreamCreateWithPriority, cudaStreamCreateWithFlags);

SMX_EXPORT Status cudaStreamDestroy(Stream stream) {
  return call([&](Context& context) {
    context.check_stream(stream);
    if (context.resources.streams.erase(stream) == 0)
      throw BadCall(Status::InvalidResourceHandle, "a default stream cannot be destroyed");
  });
}

SMX_EXPORT Status cudaStreamGetFlags(Stream stream, unsigned* flags) {
  return call([&](Context& context) {
    context.check_stream(stream);
    const auto found = context.resources.streams.find(stream);
    result(flags) = found != context.resources.streams.end() ? found->second : 0;
  });
}
SMX_ALIAS(cudaStreamGetFlags_ptsz, cudaStreamGetFlags);

SMX_EXPORT Status cudaStreamGetId(Stream stream, uint64_t* id) {
  return tell(stream, id, static_cast<uint64_t>(stream));
}
SMX_ALIAS(cudaStreamGetId_ptsz, cudaStreamGetId);

// The priority, the device and "not capturing" are all 0.
SMX_EXPORT Status cudaStreamGetPriority(Stream stream, int* zero) { return tell(stream, zero, 0); }
SMX_ALIAS(cudaStreamGetPriority_ptsz, cudaStreamGetPriority);
SMX_EXPORT Status cudaStreamGetDevice(Stream stream, int* zero) { return tell(stream, zero, 0); }
SMX_ALIAS(cudaStreamGetDevice_ptsz, cudaStreamGetDevice);
SMX_EXPORT Status cudaStreamIsCapturing(Stream stream, int* zero) { return tell(stream, zero, 0); }
SMX_ALIAS(cudaStreamIsCapturing_ptsz, cudaStreamIsCapturing);

SMX_EXPORT Status cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return call([&](Context&) {
    if (least != nullptr) *least = 0;
    if (greatest != nullptr) *greatest = 0;
  });
}

SMX_EXPORT Status cudaStreamSynchronize(Stream stream) {
  return call([&](Context& context) {
    context.check_stream(stream);
    context.finish_work();
  });
}
SMX_ALIAS(cudaStreamSynchronize_ptsz, cudaStreamSynchronize);

SMX_EXPORT Status cudaDeviceSynchronize() {
  return call([&](Context& context) { context.finish_work(); });
}
SMX_ALIAS(cudaThreadSynchronize, cudaDeviceSynchronize);

SMX_EXPORT Status cudaStreamQuery(Stream stream) {
  return call([&](Context& context) {
    context.check_stream(stream);
    check_done(context, context.queue.submitted());
  });
}
SMX_ALIAS(cudaStreamQuery_ptsz, cudaStreamQuery);

SMX_EXPORT Status cudaStreamWaitEvent(Stream stream, Event event) {
  return call([&](Context& context) {
    context.check_stream(stream);
    find_event(context, event);
  });
}
SMX_ALIAS(cudaStreamWaitEvent_ptsz, cudaStreamWaitEvent);

// After a fault this callback still runs, and is told of it.
SMX_EXPORT Status cudaStreamAddCallback(Stream stream, void (*callback)(Stream, Status, void*),
                                        void* data) {
  return query([&](Context& context) {
    context.check_stream(stream);
    if (callback == nullptr) throw BadCall(Status::InvalidValue, "the callback is null");
    context.submit_callback([=](Status status) { callback(stream, status, data); });
  });
}
SMX_ALIAS(cudaStreamAddCallback_ptsz, cudaStreamAddCallback);

SMX_EXPORT Status cudaLaunchHostFunc(Stream stream, void (*function)(void*), void* data) {
  return call([&](Context& context) {
    context.check_stream(stream);
    if (function == nullptr) throw BadCall(Status::InvalidValue, "the function is null");
    context.submit_callback([=](Status status) {
      if (status == Status::Success) function(data);
    });
  });
}
SMX_ALIAS(cudaLaunchHostFunc_ptsz, cudaLaunchHostFunc);

SMX_EXPORT Status cudaEventCreateWithFlags(Event* event, unsigned flags) {
  return call([&](Context& context) {
    result(event) = Event{context.next_handle++};
    context.resources.events[*event].timed = (flags & kEventDisableTiming) == 0;
  });
}

SMX_EXPORT Status cudaEventCreate(Event* event) { return cudaEventCreateWithFlags(event, 0); }

SMX_EXPORT Status cudaEventDestroy(Event event) {
  return call([&](Context& context) {
    find_event(context, event);
    context.resources.events.erase(event);
  });
}

// The flags of the other form concern only graphs.
SMX_EXPORT Status cudaEventRecord(Event event, Stream stream) {
  return call([&](Context& context) {
    context.check_stream(stream);
    EventState& state = find_event(context, event);
    const auto cycle = state.cycle = std::make_shared<uint64_t>();
    state.work = context.queue.submitted() + 1;
    context.submit([&context, cycle] { *cycle = context.device.now(); });
  });
}
SMX_ALIAS(cudaEventRecord_ptsz, cudaEventRecord);
SMX_ALIAS(cudaEventRecordWithFlags, cudaEventRecord);
SMX_ALIAS(cudaEventRecordWithFlags_ptsz, cudaEventRecord);

SMX_EXPORT Status cudaEventSynchronize(Event event) {
  return call([&](Context& context) { context.finish_work(find_event(context, event).work); });
}

SMX_EXPORT Status cudaEventQuery(Event event) {
  return call([&](Context& context) { check_done(context, find_event(context, event).work); });
}

SMX_EXPORT Status cudaEventElapsedTime(float* milliseconds, Event start, Event end) {
  return call([&](Context& context) {
    const auto cycles =
        static_cast<int64_t>(recorded_cycle(context, end) - recorded_cycle(context, start));
    result(milliseconds) =
        static_cast<double>(cycles) / (1000.0 * context.device.settings().clock_mhz);
  });
}
SMX_ALIAS(cudaEventElapsedTime_v2, cudaEventElapsedTime);

}  // namespace smx::cuda
