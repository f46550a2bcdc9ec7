// The operand collectors: an entry for each issue in flight, which gathers its sources.
//
// Gathering starts in the cycle after issue and takes one cycle, or more if sources share a bank;
// the scheduler issues again in the cycle of the last read. A slot that names the same register as
// in the path's previous instruction reuses that value and reads no bank, for a run of up to seven
// instructions that a control instruction also ends. Every entry is dispatched DispatchDelay cycles
// after its issue, so a conflict costs issue slots but no latency, and two instructions never meet
// at a unit.
module operand_collector
  import isa_pkg::*;
  import sm_pkg::*;
#(
    parameter int Warps = 16
) (
    input logic clk_i,
    input logic rst_ni,

    input logic   launch_i,
    input warp_t  launch_warp_i,
    input lanes_t launch_thread_ids_i,
    input logic   end_run_i,            // Warps leave without an EXIT.

    input  logic [1:0]  issue_i,
    input  decoded_t    instruction_i[2],
    input  operation_t  operation_i  [2],
    input  logic [63:0] scalar_i     [2],
    output logic        busy_o,

    output register_base_t                read_base_o,
    output register_t [RegisterBanks-1:0] read_register_o,
    input  lanes_t                        read_data_i    [RegisterBanks],

    output logic [1:0] dispatch_o,
    output operation_t operation_o      [2],
    output operands_t  first_operands_o,
    output operands_t  second_operands_o
);
  localparam int Entries = 8, ReuseRun = 7;
  typedef logic [$clog2(Entries)-1:0] entry_t;
  typedef logic [$clog2(Warps)-1:0] index_t;

  operands_t operands_q[Entries][2];
  operation_t operations_q[Entries][2];
  lanes_t thread_ids_q[Warps];

  // The entry that is gathering, and where each of its slots gets its value.
  entry_t entry_q;
  warp_t warp_q;
  logic path_q;
  logic [1:0][Slots-1:0] from_bank_q, from_previous_q, from_scalar_q, served;
  logic [1:0] from_thread_ids_q;  // Slot A of an S2R.
  register_t [1:0][Slots-1:0] registers_q;
  logic [31:0] scalars_q[2][Slots];

  // What the next issue may reuse: the sources of this entry's last instruction.
  register_t [Slots-1:0] reusable_q;
  logic [3:0] run_q;
  logic last_port_q, previous_port_q;

  bank_arbiter u_bank_arbiter (
      .pending_i  (from_bank_q),
      .registers_i(registers_q),
      .read_o     (read_register_o),
      .served_o   (served)
  );

  assign busy_o = served != from_bank_q;

  // Start an entry.
  always_ff @(posedge clk_i) begin
    from_bank_q <= from_bank_q & ~served;
    from_previous_q <= '0;
    from_scalar_q <= '0;
    from_thread_ids_q <= '0;

    if (issue_i[0]) begin
      automatic tag_t tag = operation_i[0].tag;
      automatic logic continues = tag.warp == warp_q && tag.path == path_q && run_q < 4'(ReuseRun);
      automatic usage_t last = instruction_i[issue_i[1]].usage;
      entry_q <= entry_q + 1'b1;
      warp_q <= tag.warp;
      path_q <= tag.path;
      read_base_o <= tag.register_base;
      run_q <= (continues ? run_q : '0) + (issue_i[1] ? 4'd2 : 4'd1);
      if (last.unit == UnitControl) run_q <= 4'(ReuseRun);
      last_port_q <= issue_i[1];
      previous_port_q <= last_port_q;
      for (int slot = 0; slot < Slots; slot++) begin
        automatic register_t number = last.sources[slot];
        reusable_q[slot] <= covers(last.destination, number) ? ZeroRegister : number;
      end

      for (int port = 0; port < 2; port++) begin
        if (issue_i[port]) begin
          operations_q[entry_t'(entry_q+1'b1)][port] <= operation_i[port];
          registers_q[port] <= instruction_i[port].usage.sources;
          for (int slot = 0; slot < Slots; slot++) begin
            automatic register_t number = instruction_i[port].usage.sources[slot];
            if (number != ZeroRegister) begin
              if (continues && reusable_q[slot] == number) from_previous_q[port][slot] <= 1'b1;
              else from_bank_q[port][slot] <= 1'b1;
            end else if (instruction_i[port].slots_used[slot]) begin
              from_scalar_q[port][slot] <= 1'b1;
              scalars_q[port][slot] <=
                  instruction_i[port].slots_scalar[slot] ? scalar_i[port][32*(slot%2)+:32] : '0;
            end
          end
          if (instruction_i[port].opcode == OpS2r) begin
            from_thread_ids_q[port] <= 1'b1;
            from_scalar_q[port][SlotC] <= 1'b1;
            scalars_q[port][SlotC] <= instruction_i[port].immediate;
          end
        end
      end
    end

    if (end_run_i) run_q <= 4'(ReuseRun);
    if (!rst_ni) begin
      from_bank_q <= '0;
      entry_q <= '0;
      warp_q <= '0;
      run_q <= 4'(ReuseRun);
    end
  end

  // Gather.
  always_ff @(posedge clk_i) begin
    for (int port = 0; port < 2; port++) begin
      for (int slot = 0; slot < Slots; slot++) begin
        if (served[port][slot]) begin
          operands_q[entry_q][port][slot] <= read_data_i[register_bank(registers_q[port][slot])];
        end else if (from_previous_q[port][slot]) begin
          operands_q[entry_q][port][slot] <=
              operands_q[entry_t'(entry_q-1'b1)][previous_port_q][slot];
        end else if (from_scalar_q[port][slot]) begin
          operands_q[entry_q][port][slot] <= {WarpSize{scalars_q[port][slot]}};
        end
      end
      if (from_thread_ids_q[port]) begin
        operands_q[entry_q][port][SlotA] <= thread_ids_q[index_t'(warp_q)];
      end
    end
    if (launch_i) thread_ids_q[index_t'(launch_warp_i)] <= launch_thread_ids_i;
  end

  // Dispatch.
  logic [DispatchDelay-1:0][1:0] in_flight_q;
  entry_t oldest_q;

  assign dispatch_o = in_flight_q[DispatchDelay-1];
  assign operation_o = operations_q[oldest_q];
  assign first_operands_o = operands_q[oldest_q][0];
  assign second_operands_o = operands_q[oldest_q][1];

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      in_flight_q <= '0;
      oldest_q <= entry_t'(1);
    end else begin
      in_flight_q <= {in_flight_q[DispatchDelay-2:0], issue_i};
      if (dispatch_o[0]) oldest_q <= oldest_q + 1'b1;
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni && issue_i[0]) banks_are_free: assert (!busy_o);
    if (rst_ni && dispatch_o[0] && oldest_q == entry_q) begin
      gathered_by_dispatch: assert (from_bank_q == '0);
    end
  end
endmodule
