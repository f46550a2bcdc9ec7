// The scoreboard, with the pairing rules, never lets an instruction issue that reads or writes a
// register or predicate whose result is still in flight: on its own path, or for one of its lanes
// on the other. Every input is free, in every cycle.
module scoreboard_proof
  import isa_pkg::*;
  import sm_pkg::*;
(
    input logic       clk_i,
    input logic [1:0] wants_i,
    input logic       picked_i,
    input logic [1:0] turn_i,
    input logic       inherit_i,
    input logic       heir_warp_i,
    input logic       heir_path_i,
    input logic       takes_lane_i,
    input logic [1:0] guard_holds_i,
    input logic       launch_i,
    input logic       launch_warp_i,
    input decoded_t   instruction_i[2],
    input usage_t     other_next_i,
    input release_t   release_i    [2]
);
  // What is watched has no initial value, so the proof covers each: warp 0's registers up to 254,
  // and from 256 its predicates and carry.
  logic [8:0] watched_q;
  logic launched_q = 1'b0;
  // One lane is watched too. For each path: is a result in flight, and does it write that lane?
  logic lane_path_q;
  logic [1:0] in_flight_q = '0, for_lane_q = '0;

  function automatic logic writes(destination_t d);
    if (watched_q[8]) return d.predicate == watched_q[3:0];
    return watched_q >= 9'(d.number) && watched_q < 9'(d.number) + 9'(d.width);
  endfunction

  function automatic logic uses(usage_t usage);
    logic found = writes(usage.destination);
    if (watched_q[8]) return found || usage.flags[watched_q[3:0]];
    for (int slot = 0; slot < Slots; slot++) found |= usage.sources[slot] == watched_q[7:0];
    return found;
  endfunction

  // What the decoder and the assembler see to.
  function automatic logic is_legal(destination_t d);
    return d.predicate < 4'(Predicates) && d.width inside {0, 1, 2, 4} &&
        (d.width == 0 || (d.number & 8'(d.width - 1)) == 0) && 9'(d.number) + 9'(d.width) <= 255;
  endfunction

  usage_t first, second, next[2];
  logic [1:0] blocked, issue;
  logic second_blocked, pairs;

  assign first = instruction_i[0].usage;
  assign second = instruction_i[1].usage;
  assign next[0] = picked_i ? other_next_i : first;
  assign next[1] = picked_i ? first : other_next_i;
  assign issue[0] = wants_i[0] && !blocked[picked_i];
  assign issue[1] = issue[0] && pairs;

  scoreboard #(.Warps(2), .Releases(2)) u_scoreboard (
      .clk_i,
      .launch_i,
      .launch_warp_i   (warp_t'(launch_warp_i)),
      .turn_i,
      .check_i         ('1),
      .next_i          (next),
      .blocked_o       (blocked),
      .memory_wait_o   (),
      .check_other_i   ('0),
      .other_next_i    (next),
      .other_blocked_o (),
      .picked_i        (warp_t'(picked_i)),
      .first_i         (first),
      .second_i        (second),
      .second_blocked_o(second_blocked),
      .issue_i         (issue),
      .release_i,
      .inherit_i,
      .heir_warp_i     (warp_t'(heir_warp_i)),
      .heir_path_i,
      .leaving_i       ('0),
      .drained_o       ()
  );

  pairing u_pairing (
      .valid_i     (wants_i[1] && !second_blocked),
      .cycle_i     ('0),
      .first_i     (instruction_i[0]),
      .second_i    (instruction_i[1]),
      .pairs_o     (pairs),
      .shared_alu_o()
  );

  always_ff @(posedge clk_i) begin
    automatic logic [1:0] ours = picked_i ? '0 : issue;
    automatic logic path = turn_i[0];
    watched_q <= watched_q;
    assume (watched_q < 255 || (watched_q >= 256 && watched_q <= 264 && watched_q != 263));
    for (int i = 0; i < 2; i++) begin
      automatic usage_t usage = instruction_i[i].usage;
      assume (is_legal(usage.destination) && usage.flags[usage.destination.predicate]);
      assume (is_legal(release_i[i].tag.destination) && release_i[i].tag.warp < 2);
      if (release_i[i].valid && release_i[i].tag.warp == 0) begin
        if (writes(release_i[i].tag.destination)) begin
          assume (in_flight_q[release_i[i].tag.path]);
          in_flight_q[release_i[i].tag.path] <= 1'b0;
          for_lane_q[release_i[i].tag.path]  <= 1'b0;
        end
      end
      if (ours[i] && writes(usage.destination)) begin
        in_flight_q[path] <= 1'b1;
        for_lane_q[path]  <= path == lane_path_q && guard_holds_i[i];
      end
      if (ours[i] && uses(usage)) begin
        assert (!in_flight_q[path] && !(path == lane_path_q && for_lane_q != '0));
      end
    end
    if (inherit_i && !heir_warp_i && takes_lane_i) lane_path_q <= heir_path_i;
    if (ours[1]) assert (!(writes(first.destination) && uses(second)));

    // These lemmas spare the prover from trying each register in turn.
    for (int p = 0; p < Paths; p++) begin
      if (in_flight_q[p]) assert (launched_q && u_scoreboard.pending_q[p][watched_q]);
      if (for_lane_q[p]) assert (in_flight_q[p]);
      if (for_lane_q[p] && lane_path_q != 1'(p)) begin
        assert (u_scoreboard.is_heir_q[1-p] && u_scoreboard.bequeathed_q[p][watched_q]);
      end
    end

    // A warp starts before it issues, and a new one only once the last has drained.
    if (ours[0]) assume (launched_q);
    if (launch_i && !launch_warp_i) begin
      assume (in_flight_q == '0 && !ours[0]);
      launched_q <= 1'b1;
    end
  end
endmodule
