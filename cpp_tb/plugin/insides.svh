// Part of sm_tb: drives its inside_ ports from signals deep in the SM, which has no ports for them.
// It does so on the falling edge, since combinational logic would be simulated thrice a cycle.
`define PARTITION u_sm.g_partition[i].u_partition
`define COLLECTOR `PARTITION.u_operand_collector
`define SHOW_UNIT(index, unit) \
  always @(negedge clk) begin \
    if (inspect) begin \
      inside_busy[i][index] = unit.busy_q; \
      inside_worker[i][index] = \
          slot_of(int'(unit.operation_q.tag.scheduler), unit.operation_q.tag.warp); \
      inside_pc[i][index] = unit.operation_q.tag.pc; \
    end \
  end

for (genvar i = 0; i < Schedulers; i++) begin : g_inside
  always @(negedge clk) begin
    if (inspect) begin
      // In the order of WarpMasks.
      inside_masks[i][0] = 32'(`PARTITION.resident_o);
      inside_masks[i][1] = 32'(`PARTITION.exited);
      inside_masks[i][2] = 32'(`PARTITION.resolving);
      inside_masks[i][3] = 32'(`PARTITION.running);
      inside_masks[i][4] = 32'(`PARTITION.fetched);
      inside_masks[i][5] = 32'(`PARTITION.memory_wait);
      inside_masks[i][6] = 32'(`PARTITION.blocked);
      inside_masks[i][7] = 32'(`PARTITION.u_issue_stage.constant_parked_q);
      inside_masks[i][8] = 32'(`PARTITION.owing);

      inside_reader[i] = slot_of(i, `COLLECTOR.warp_q);
      for (int bank = 0; bank < RegisterBanks; bank++) inside_reads[i][bank] = ZeroRegister;
      for (int slot = 0; slot < 2 * Slots; slot++) begin
        if (`COLLECTOR.u_bank_arbiter.served_o[slot]) begin
          inside_reads[i][register_bank(`COLLECTOR.u_bank_arbiter.registers_i[slot])] =
              `COLLECTOR.u_bank_arbiter.registers_i[slot];
        end
      end
    end
  end

  for (genvar warp = 0; warp < Warps / Schedulers; warp++) begin : g_warp
    always @(negedge clk) begin
      if (inspect && `PARTITION.resident_o[warp]) begin
        inside_pending[warp*Schedulers+i] = `PARTITION.u_scoreboard.pending_q[2*warp] |
            `PARTITION.u_scoreboard.pending_q[2*warp+1];
      end
    end
  end

  for (genvar index = 0; index < 4; index++) begin : g_unit
    `SHOW_UNIT(index, `PARTITION.g_unit[index].u_execution_unit)
  end
  if (SharedAlu && i % 2 == 0) begin : g_shared
    `SHOW_UNIT(4, u_sm.g_pair[i/2].g_shared.u_shared_alu)
  end else begin : g_none
    assign inside_busy[i][4] = 1'b0;
    assign inside_worker[i][4] = '0;
    assign inside_pc[i][4] = '0;
  end
end

`undef PARTITION
`undef COLLECTOR
`undef SHOW_UNIT
