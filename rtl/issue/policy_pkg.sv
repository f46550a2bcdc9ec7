// The interface of a warp-scheduling policy, whose twin is sc_models/sm/policy.h.
//
// A policy is a module in policies/ with the same ports as the others. Its outputs count only while
// selected_i, and under that it should do all its work, so that it costs a simulation nothing
// otherwise. An SM with nothing to do is not clocked, so it tells the time by view_i.cycle.
package policy_pkg;
  import sm_pkg::*;

  typedef logic [31:0] warps_t;  // A set of one scheduler's warps.

  typedef struct packed {
    warps_t ready;     // It could issue now.
    warps_t eligible;  // It has not ended, and is neither at a barrier nor frozen.
    warps_t waiting;   // Its next instruction awaits the result of a memory instruction.
    warps_t loading;   // It is ready, and its next instruction loads global or local memory.
  } warp_states_t;

  // What a policy chooses from.
  typedef struct packed {
    warp_states_t warps;
    logic [63:0]  cycle;
    warps_t       polled;  // It has polled or tried for a lock, each time becoming the youngest.
    warp_t        last;    // The warp that issued last.
  } view_t;

  typedef struct packed {
    logic [1:0] count;  // Instructions issued in this cycle.
    warp_t      warp;
    pc_t        pc;
  } issued_t;

  typedef struct packed {
    logic  valid;
    warp_t warp;
  } warp_event_t;

  // A warp of any scheduler.
  typedef struct packed {
    logic [1:0] scheduler;
    warp_t      warp;
  } warp_id_t;

  // A load of one line that L1 may cache. Every scheduler's policy hears of every warp's.
  typedef struct packed {
    logic        valid;
    warp_id_t    id;
    pc_t         pc;
    logic [56:0] line;   // The address, less its seven low bits.
    mask_t       lanes;
    logic        last;   // Of its instruction.
  } line_request_t;

  // What the load/store unit did in this cycle.
  typedef struct packed {
    logic        looked_up;       // L1 served the request.
    logic        found;           // The line was there, or on its way.
    logic        evicts;          // It took the place of the victim.
    logic [56:0] victim;
    warp_id_t    owner;           // The warp that brought in the line which was found or evicted.
    logic        missed, filled;  // A warp awaits one more reply from the chip, or one fewer,
    warp_id_t    id;              // and this is that warp.
  } outcome_t;

  // The warp that issued last if it is one of `warps`, and otherwise all of them.
  function automatic warps_t greedy(view_t view, warps_t warps);
    return warps[view.last] && !view.polled[view.last] ? 32'd1 << view.last : warps;
  endfunction
endpackage
