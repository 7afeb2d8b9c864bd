// Turns 8N1 characters into single-cycle bytes. A character with no stop bit is dropped.

`default_nettype none

module uart_receiver #(
  parameter [15:0] BIT_CYCLES = 16'd104
) (
  input  wire       clk,
  input  wire       rst,
  input  wire       line_i,
  output reg  [7:0] data_o,
  output reg        valid_o
);

  reg [1:0] line_q;   // the line is asynchronous, so it passes two registers
  reg [3:0] left_q;   // bits still to sample: start, eight of data, stop
  reg [15:0] wait_q;

  wire line = line_q[1];

  always @(posedge clk) begin
    line_q  <= {line_q[0], line_i};
    valid_o <= 1'b0;
    if (rst) begin
      left_q <= 4'd0;
    end else if (left_q == 4'd0) begin
      wait_q <= BIT_CYCLES / 16'd2;
      if (!line) left_q <= 4'd10;
    end else if (wait_q != 16'd0) begin
      wait_q <= wait_q - 16'd1;
    end else begin
      wait_q <= BIT_CYCLES - 16'd1;
      // A start bit that has gone by its middle was a glitch.
      left_q <= left_q == 4'd10 && line ? 4'd0 : left_q - 4'd1;
      if (left_q == 4'd1) valid_o <= line;
      else data_o <= {line, data_o[7:1]};
    end
  end

endmodule

`default_nettype wire
