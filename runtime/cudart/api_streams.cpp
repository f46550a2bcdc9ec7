// Streams and events. Every call finds all earlier work done (context.h), so a wait has only its
// arguments to check.
#include "runtime/cudart/context.h"

namespace smx::cuda {
namespace {

constexpr unsigned kEventDisableTiming = 2;

EventState& find_event(Context& context, Event event) {
  const auto found = context.resources.events.find(event);
  if (found == context.resources.events.end())
    throw BadCall(Status::InvalidResourceHandle, "the event was never created, or is destroyed");
  return found->second;
}

uint64_t recorded_cycle(Context& context, Event event) {
  const EventState& state = find_event(context, event);
  if (!state.timed || !state.cycle)
    throw BadCall(Status::InvalidResourceHandle,
                  "an event was never recorded, or has timing disabled");
  return *state.cycle;
}

}  // namespace

// The second form's flag frees a stream from waiting for the default one, which one order allows.
SMX_EXPORT Status cudaStreamCreate(Stream* stream) {
  return call([&](Context& context) {
    context.resources.streams.insert(result(stream) = Stream{context.next_handle++});
  });
}
SMX_ALIAS(cudaStreamCreateWithFlags, cudaStreamCreate);

SMX_EXPORT Status cudaStreamDestroy(Stream stream) {
  return call([&](Context& context) {
    context.check_stream(stream);
    if (context.resources.streams.erase(stream) == 0)
      throw BadCall(Status::InvalidResourceHandle, "a default stream cannot be destroyed");
  });
}

SMX_EXPORT Status cudaStreamSynchronize(Stream stream) {
  return call([&](Context& context) { context.check_stream(stream); });
}
SMX_ALIAS(cudaStreamSynchronize_ptsz, cudaStreamSynchronize);
SMX_ALIAS(cudaStreamQuery, cudaStreamSynchronize);
SMX_ALIAS(cudaStreamQuery_ptsz, cudaStreamSynchronize);

SMX_EXPORT Status cudaStreamWaitEvent(Stream stream, Event event) {
  return call([&](Context& context) {
    context.check_stream(stream);
    find_event(context, event);
  });
}
SMX_ALIAS(cudaStreamWaitEvent_ptsz, cudaStreamWaitEvent);

SMX_EXPORT Status cudaDeviceSynchronize() { return cudaStreamSynchronize({}); }
SMX_ALIAS(cudaThreadSynchronize, cudaDeviceSynchronize);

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

SMX_EXPORT Status cudaEventRecord(Event event, Stream stream) {
  return call([&](Context& context) {
    context.check_stream(stream);
    find_event(context, event).cycle = context.device.now();
  });
}
SMX_ALIAS(cudaEventRecord_ptsz, cudaEventRecord);

SMX_EXPORT Status cudaEventSynchronize(Event event) {
  return call([&](Context& context) { find_event(context, event); });
}
SMX_ALIAS(cudaEventQuery, cudaEventSynchronize);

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
