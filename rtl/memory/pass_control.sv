// Decides what a pass of the load/store unit does, given what the caches hold.
//
// L1 writes global data through and drops the line, and writes local data back.
module pass_control
  import isa_pkg::*;
  import sm_pkg::*;
  import memory_pkg::*;
(
    input logic       evict_i,         // In place of a pass, a flush writes a line back.
    input logic       passing_i,       // The pass is that of the operation,
    input logic       draining_i,      // or a load from the request buffer.
    input operation_t operation_i,
    input mask_t      pending_i,
    input logic       cached_i,        // A load that goes through L1 or the read-only cache.
    input logic       read_only_i,
    input lookup_t    lookup_i,
    input logic       goes_around_i,   // The scheduling policy wants a miss to take no line.
    input logic       must_reserve_i,  // Any other miss waits until it can have one.
    input logic       constant_hit_i,
    input logic       may_miss_i,      // A request can be sent, and a miss register is free.

    output memory_event_e event_o,     // EventNone if the pass must wait.
    output tag_update_e   update_o,
    output logic          sends_o,
    output request_e      request_o,
    output logic          waits_o      // It takes a miss register.
);
  logic present;
  action_e action;
  assign action = draining_i ? ActionLoad : operation_i.action;
  assign present = lookup_i.hit && !lookup_i.pending;

  always_comb begin
    event_o = EventNone;
    update_o = TagKeep;
    sends_o = 1'b0;
    request_o = RequestRead;
    waits_o = 1'b0;

    if (evict_i) begin
      event_o = EventWriteBack;
      update_o = TagClean;
      sends_o = 1'b1;
      request_o = RequestWrite;
    end else if (!passing_i && !draining_i) begin
      // There is nothing to do.
    end else if (passing_i && pending_i == '0) begin
      event_o = EventNoLanes;
    end else if (passing_i && operation_i.space == SpaceShared) begin
      event_o = pending_i == operation_i.lanes ? EventShared : EventSharedConflict;
    end else if (passing_i && operation_i.space == SpaceConstant) begin
      if (constant_hit_i) event_o = EventConstant;
    end else if (may_miss_i) begin
      unique case (action)
        ActionLoad:
        if (!cached_i) begin
          event_o = EventUncachedLoad;
          sends_o = 1'b1;
          waits_o = 1'b1;
        end else if (present) begin
          event_o = read_only_i ? EventReadOnlyHit : EventL1Hit;
        end else if (lookup_i.victim_dirty && !goes_around_i) begin
          event_o = EventWriteBack;
          update_o = TagClean;
          sends_o = 1'b1;
          request_o = RequestWrite;
        end else if (lookup_i.hit || goes_around_i || !lookup_i.pending || !must_reserve_i) begin
          // If the victim is itself pending there is no line to be had: go around the cache.
          event_o = read_only_i ? EventReadOnlyMiss : EventL1Miss;
          if (lookup_i.hit) update_o = TagJoin;
          else if (!lookup_i.pending && !goes_around_i) update_o = TagReserve;
          sends_o = !lookup_i.hit;
          waits_o = 1'b1;
        end

        ActionStore:
        if (operation_i.space == SpaceLocal && present) begin
          event_o  = EventLocalStore;
          update_o = TagDirty;
        end else begin
          event_o = EventStore;
          update_o = lookup_i.hit ? TagDrop : TagKeep;
          sends_o = 1'b1;
          request_o = RequestWrite;
        end

        ActionFence: begin
          event_o = EventFence;
          sends_o = 1'b1;
          request_o = RequestFence;
          waits_o = 1'b1;
        end

        default: begin
          event_o = EventAtomic;
          update_o = lookup_i.hit ? TagDrop : TagKeep;
          sends_o = 1'b1;
          request_o = operation_i.action == ActionAtomic ? RequestAtomic : RequestCompareSwap;
          waits_o = operation_i.tag.destination.width != 0;
        end
      endcase
    end
  end
endmodule
