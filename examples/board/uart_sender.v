// Sends a stream of bytes as 8N1 characters.

`default_nettype none

module uart_sender #(
  parameter [15:0] BIT_CYCLES = 16'd104
) (
  input  wire       clk,
  input  wire       rst,
  input  wire [7:0] data_i,
  input  wire       valid_i,
  output wire       ready_o,
  output wire       line_o
);

  reg [8:0] zeros_q;  // inverted, so that the line is idle from power-up
  reg [3:0] left_q;
  reg [15:0] wait_q;

  assign ready_o = left_q == 4'd0;
  assign line_o  = ~zeros_q[0];

  always @(posedge clk) begin
    if (rst) begin
      zeros_q <= 9'd0;
      left_q  <= 4'd0;
    end else if (ready_o) begin
      wait_q <= BIT_CYCLES - 16'd1;
      if (valid_i) begin
        zeros_q <= {~data_i, 1'b1};
        left_q  <= 4'd10;
      end
    end else if (wait_q != 16'd0) begin
      wait_q <= wait_q - 16'd1;
    end else begin
      wait_q  <= BIT_CYCLES - 16'd1;
      zeros_q <= zeros_q >> 1;
      left_q  <= left_q - 4'd1;
    end
  end

endmodule

`default_nettype wire
