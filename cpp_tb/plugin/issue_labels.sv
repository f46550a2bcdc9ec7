// For the waveform only: what a scheduler issues, or else why it does not, as text.
module issue_labels
  import isa_pkg::*;
  import sm_pkg::*;
(
    input issue_probe_t issue_i,
    input slot_t        slot_i
);
  localparam int Letters = 14;
  typedef logic [8*Letters-1:0] label_t;

  label_t warp_and_pc, first, second, stall;

  // Leaves out the first `skip` letters, and is blank unless `shown`.
  function automatic label_t label(logic shown, string text, int skip);
    label_t letters = {Letters{" "}};
    for (int i = 0; i < Letters; i++) begin
      if (shown && skip + i < text.len()) letters[8*(Letters-1-i)+:8] = text[skip+i];
    end
    return letters;
  endfunction

  opcode_e first_opcode, second_opcode;
  stall_e reason;
  assign first_opcode = opcode_e'(issue_i.words[0][7:0]);
  assign second_opcode = opcode_e'(issue_i.words[1][7:0]);
  assign reason = issue_i.stall;

  always_comb begin
    warp_and_pc = label(issue_i.count != 0, $sformatf("w%0d:%0h", slot_i, issue_i.pc), 0);
    first = label(issue_i.count != 0, first_opcode.name(), $bits("Op") / 8);
    second = label(issue_i.count == 2, second_opcode.name(), $bits("Op") / 8);
    stall = label(issue_i.count == 0, reason.name(), $bits("Stall") / 8);
  end
endmodule
