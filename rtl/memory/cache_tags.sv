// The tags of L1 or of the read-only cache: 32 sets of 128-byte lines, replaced in turn.
//
// A miss reserves its line at once. The line is then pending until its data comes, and later misses
// on it join the first. A pending line that is dropped stays reserved, but nothing hits it again.
module cache_tags
  import sm_pkg::*;
  import memory_pkg::*;
(
    input logic       clk_i,
    input logic       clear_i,       // At reset, and when the number of ways changes.
    input logic       drop_clean_i,
    input logic [3:0] ways_i,

    input  logic        flush_i,   // In place of a lookup: the first dirty line is the victim.
    input  logic        lookup_i,
    input  logic [56:0] line_i,    // The address, less its seven low bits.
    output lookup_t     lookup_o,
    input  tag_update_e update_i,
    input  miss_tag_t   miss_i,    // The miss register that reserves or joins.
    input  logic [6:0]  owner_i,   // The warp that reserves.

    input logic        fill_i,
    input line_index_t fill_line_i
);
  localparam int Sets = 32, MaxWays = 12;

  logic [56:0] lines_q[MaxWays*Sets];
  miss_tag_t last_miss_q[MaxWays*Sets];
  logic [6:0] owners_q[MaxWays*Sets];
  logic [MaxWays*Sets-1:0] valid_q, pending_q, dirty_q;
  logic [Sets-1:0][3:0] victims_q;

  always_comb begin
    automatic logic [4:0] set_number = line_i[4:0];
    automatic line_index_t index = '{victims_q[set_number], set_number}, candidate = '0;
    lookup_o = '0;
    if (lookup_i || flush_i) begin
      for (int way = MaxWays - 1; way >= 0; way--) begin
        candidate = '{4'(way), set_number};
        if (flush_i) begin
          if (dirty_q[way*Sets+:Sets] != '0) index = {4'(way), lowest_bit(dirty_q[way*Sets+:Sets])};
        end else if (valid_q[candidate] && lines_q[candidate] == line_i) begin
          lookup_o.hit = 1'b1;
          index = candidate;
        end
      end
      lookup_o.index = index;
      lookup_o.pending = pending_q[index];
      lookup_o.victim_dirty = !lookup_o.hit && dirty_q[index];
      lookup_o.last_miss = last_miss_q[index];
      lookup_o.victim_line = lines_q[index];
      lookup_o.victim_valid = !lookup_o.hit && valid_q[index];
      lookup_o.owner = owners_q[index];
    end
  end

  always_ff @(posedge clk_i) begin
    automatic line_index_t index = lookup_o.index;
    unique case (update_i)
      TagReserve: begin
        lines_q[index] <= line_i;
        owners_q[index] <= owner_i;
        last_miss_q[index] <= miss_i;
        valid_q[index] <= 1'b1;
        pending_q[index] <= 1'b1;
        victims_q[index.set_number] <= index.way + 1'b1 == ways_i ? '0 : index.way + 1'b1;
      end
      TagJoin: last_miss_q[index] <= miss_i;
      TagDirty: dirty_q[index] <= 1'b1;
      TagClean: dirty_q[index] <= 1'b0;
      TagDrop: begin
        valid_q[index] <= 1'b0;
        dirty_q[index] <= 1'b0;
      end
      default: ;
    endcase
    if (fill_i) pending_q[fill_line_i] <= 1'b0;

    // Only dirty lines stay, counting this cycle's update.
    if (drop_clean_i) begin
      valid_q <= dirty_q;
      if (update_i inside {TagDirty, TagClean, TagDrop}) valid_q[index] <= update_i == TagDirty;
    end
    if (clear_i) begin
      valid_q <= '0;
      pending_q <= '0;
      dirty_q <= '0;
      victims_q <= '0;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!clear_i && update_i == TagReserve) begin
      victim_is_free: assert (!lookup_o.hit && !lookup_o.pending && !lookup_o.victim_dirty);
    end
    if (!clear_i && update_i == TagDirty) line_is_there: assert (lookup_o.hit && !lookup_o.pending);
    if (!clear_i && fill_i) line_was_reserved: assert (pending_q[fill_line_i]);
  end
endmodule
