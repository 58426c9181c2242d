/* Follows a simulated machine: each reading on the UART gets a command back.
 * The image is linked in, from `meltmap export --format c`. */
#include "meltmap.h"

extern const uint8_t meltmap_image[];
extern const size_t meltmap_image_length;

/* The second UART of the MPS2 board. */
static volatile struct {
  uint32_t data, state, control, interrupts, divider;
} *const uart = (void *)0x40005000;

static uint8_t receive(void) {
  while (!(uart->state & 2)) {}
  return (uint8_t)uart->data;
}

static void send(uint8_t byte) {
  while (uart->state & 1) {}
  uart->data = byte;
}

/* Seven bits a byte, lowest first. */
static uint64_t receive_integer(void) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    uint8_t byte = receive();
    value |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80) break;
  }
  return value;
}

typedef union {
  float value;
  uint8_t bytes[4];
} Float;

static float receive_float(void) {
  Float number;
  for (int index = 0; index < 4; index++) number.bytes[index] = receive();
  return number.value;
}

/* On a machine, this reads the motion controller. */
static void read_machine(MeltmapInput *input) {
  input->sampled_us = receive_integer();
  input->by_time = receive() == 0;
  if (input->by_time) {
    input->time_us = receive_integer();
  } else {
    input->track = (uint32_t)receive_integer();
    input->distance_um = (uint32_t)receive_integer();
  }
  input->speed_as_planned = receive() == 0;
  if (!input->speed_as_planned) input->speed = receive_float();
  input->gate = receive();
  input->hold = receive();
  input->trim = receive_float();
}

/* On a machine, this sets the laser's analogue input. */
static void command_laser(MeltmapOutput output) {
  Float power = {output.power};
  for (int index = 0; index < 4; index++) send(power.bytes[index]);
  send(output.status);
  send(output.cooled);
  send(output.outside_range);
  send(output.limited);
}

int main(void) {
  static MeltmapController controller;
  static MeltmapInput input;
  uart->divider = 25000000 / 115200;
  uart->control = 3;

  /* If the image is refused, every step says so and commands zero. */
  MeltmapSettings settings = meltmap_settings(2000.0f);
  meltmap_open(&controller, meltmap_image, meltmap_image_length, &settings);
  for (;;) {
    uint64_t clock_us = receive_integer();
    read_machine(&input);
    command_laser(meltmap_step(&controller, clock_us, &input));
  }
}
