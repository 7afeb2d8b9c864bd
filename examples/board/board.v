// A forest behind a UART: send the bytes of a sample, and one byte comes back with its class.
// The defaults are 115,200 baud from a 12 MHz clock.

`default_nettype none

module board #(
  parameter [15:0] BIT_CYCLES = 16'd104,
  // A pause this long (100 ms) drops a partial sample, so a lost byte does no lasting harm.
  parameter [23:0] PAUSE_CYCLES = 24'd1_200_000
) (
  input  wire clk,
  input  wire rx,
  output wire tx
);

  // An iCE40 clears its registers when it is configured.
  reg [3:0] started_q;
  initial started_q = 4'd0;
  wire rst = ~started_q[3];
  always @(posedge clk) started_q <= {started_q[2:0], 1'b1};

  wire [7:0] received, answer;
  wire received_valid, forest_ready, answer_valid, sender_ready;

  // The line cannot be held up, so a byte waits here until the forest takes it.
  reg [7:0] byte_q;
  reg byte_valid_q;
  reg [23:0] quiet_q;
  reg paused_q;

  always @(posedge clk) begin
    if (received_valid) byte_q <= received;
    byte_valid_q <= ~rst & (received_valid | (byte_valid_q & ~forest_ready));
    paused_q <= ~received_valid && quiet_q == PAUSE_CYCLES - 24'd1;
    if (rst | received_valid) quiet_q <= 24'd0;
    else if (quiet_q != PAUSE_CYCLES) quiet_q <= quiet_q + 24'd1;
  end

  uart_receiver #(.BIT_CYCLES(BIT_CYCLES)) receiver (
    .clk(clk), .rst(rst), .line_i(rx), .data_o(received), .valid_o(received_valid)
  );

  forest classifier (
    .clk(clk),
    .rst(rst | paused_q),
    .s_axis_tdata(byte_q),
    .s_axis_tvalid(byte_valid_q),
    .s_axis_tready(forest_ready),
    .m_axis_tdata(answer),
    .m_axis_tvalid(answer_valid),
    .m_axis_tready(sender_ready)
  );

  uart_sender #(.BIT_CYCLES(BIT_CYCLES)) sender (
    .clk(clk), .rst(rst), .data_i(answer), .valid_i(answer_valid), .ready_o(sender_ready),
    .line_o(tx)
  );

endmodule

`default_nettype wire
