// The scoreboard: which registers and flags of each path await a result.
//
// An instruction issues only when none that it reads or writes does, which rules out
// read-after-write and write-after-write. Write-after-read cannot happen, because sources are read
// within four cycles of issue and no result is written that soon.
//
// A warp's two paths have different lanes, so neither waits for the other's results. But a path
// that takes lanes from the other inherits the results that are then in flight.
module scoreboard
  import isa_pkg::*;
  import sm_pkg::*;
#(
    parameter int Warps    = 16,
    parameter int Releases = 8
) (
    input logic clk_i,

    input logic  launch_i,
    input warp_t launch_warp_i,

    // For each warp in check_i: does its next instruction wait, and is that for memory?
    input  logic [Warps-1:0] turn_i,  // The path of that instruction.
    input  logic [Warps-1:0] check_i,
    input  usage_t           next_i        [Warps],
    output logic [Warps-1:0] blocked_o,
    output logic [Warps-1:0] memory_wait_o,

    // The same for each warp's other path.
    input  logic [Warps-1:0] check_other_i,
    input  usage_t           other_next_i   [Warps],
    output logic [Warps-1:0] other_blocked_o,

    // The picked warp's two instructions.
    input  warp_t      picked_i,
    input  usage_t     first_i,
    input  usage_t     second_i,
    output logic       second_blocked_o,
    input  logic [1:0] issue_i,

    input release_t release_i[Releases],

    input logic  inherit_i,
    input warp_t heir_warp_i,
    input logic  heir_path_i,

    input  logic [Warps-1:0] leaving_i,  // Exited or frozen.
    output logic [Warps-1:0] drained_o   // Leaving, and with nothing pending.
);
  typedef logic [$clog2(Warps)-1:0] index_t;
  typedef logic [$clog2(Warps):0] path_t;  // A warp's index, then its path's.

  // A bit for each register, then one for each flag. RZ's is never set.
  localparam int FirstFlag = 256;
  typedef logic [FirstFlag+Predicates-1:0] board_t;

  board_t pending_q[2*Warps];
  // Of the pending bits: those that the other path inherited, if it has inherited any; and those of
  // loads, which only tells the stall reasons apart.
  board_t bequeathed_q[2*Warps], from_memory_q[2*Warps];
  logic [2*Warps-1:0] is_heir_q;

  function automatic logic touches(board_t board, usage_t usage);
    destination_t d = usage.destination;
    logic found = (board[FirstFlag+:Predicates] & usage.flags) != '0;
    for (int slot = 0; slot < Slots; slot++) found |= board[9'(usage.sources[slot])];
    return found || (board[9'(d.number)+:4] & ~(4'hf << d.width)) != '0;
  endfunction

  function automatic logic has_flag(destination_t d);
    return d.predicate != TruePredicate || d.fence;
  endfunction

  // What a path must wait for, or the part of it that comes from memory.
  function automatic board_t awaited(path_t path, logic only_memory);
    board_t board = pending_q[path];
    if (only_memory) board &= from_memory_q[path];
    if (is_heir_q[path]) begin
      board |= pending_q[path^1] & bequeathed_q[path^1] &
          (only_memory ? from_memory_q[path^1] : '1);
    end
    return board;
  endfunction

  always_comb begin
    blocked_o = '0;
    memory_wait_o = '0;
    drained_o = '0;
    for (int warp = 0; warp < Warps; warp++) begin
      automatic path_t path = {index_t'(warp), turn_i[warp]};
      if (check_i[warp]) begin
        if (touches(awaited(path, 1'b0), next_i[warp])) begin
          blocked_o[warp] = 1'b1;
          memory_wait_o[warp] = touches(awaited(path, 1'b1), next_i[warp]);
        end
      end else if (leaving_i[warp]) begin
        drained_o[warp] = (pending_q[path] | pending_q[path^1]) == '0;
      end
    end
  end

  always_comb begin
    other_blocked_o = '0;
    if (check_other_i != '0) begin
      for (int warp = 0; warp < Warps; warp++) begin
        if (check_other_i[warp]) begin
          other_blocked_o[warp] =
              touches(awaited({index_t'(warp), !turn_i[warp]}, 1'b0), other_next_i[warp]);
        end
      end
    end
  end

  path_t picked;
  assign picked = {index_t'(picked_i), turn_i[index_t'(picked_i)]};
  assign second_blocked_o = touches(awaited(picked, 1'b0), second_i);

  always_ff @(posedge clk_i) begin
    for (int port = 0; port < 2; port++) begin
      if (issue_i[port]) begin
        automatic usage_t usage = port == 0 ? first_i : second_i;
        automatic destination_t d = usage.destination;
        for (int i = 0; i < 4; i++) begin
          if (i < d.width) begin
            pending_q[picked][9'(d.number)+9'(i)] <= 1'b1;
            bequeathed_q[picked][9'(d.number)+9'(i)] <= 1'b0;
            from_memory_q[picked][9'(d.number)+9'(i)] <= usage.unit == UnitMemory;
          end
        end
        if (has_flag(d)) begin
          pending_q[picked][FirstFlag+int'(d.predicate)] <= 1'b1;
          bequeathed_q[picked][FirstFlag+int'(d.predicate)] <= 1'b0;
          from_memory_q[picked][FirstFlag+int'(d.predicate)] <= usage.unit == UnitMemory;
        end
      end
    end

    for (int port = 0; port < Releases; port++) begin
      if (release_i[port].valid) begin
        automatic path_t path = {index_t'(release_i[port].tag.warp), release_i[port].tag.path};
        automatic destination_t d = release_i[port].tag.destination;
        for (int i = 0; i < 4; i++) begin
          if (i < d.width) pending_q[path][9'(d.number)+9'(i)] <= 1'b0;
        end
        if (has_flag(d)) pending_q[path][FirstFlag+int'(d.predicate)] <= 1'b0;
      end
    end

    if (inherit_i) begin
      is_heir_q[{index_t'(heir_warp_i), heir_path_i}] <= 1'b1;
      bequeathed_q[{index_t'(heir_warp_i), !heir_path_i}] <= '1;
    end

    if (launch_i) begin
      for (int path = 0; path < Paths; path++) begin
        pending_q[{index_t'(launch_warp_i), 1'(path)}] <= '0;
        is_heir_q[{index_t'(launch_warp_i), 1'(path)}] <= 1'b0;
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (issue_i[0]) first_has_no_hazard: assert (!touches(awaited(picked, 1'b0), first_i));
    if (issue_i[1]) second_has_no_hazard: assert (issue_i[0] && !second_blocked_o);
  end
endmodule
