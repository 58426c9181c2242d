/* Calls each function of the C library on the host, and prints what it answers. */
#include <stdio.h>

#include "meltmap.h"

extern const uint8_t meltmap_image[];
extern const size_t meltmap_image_length;

int main(void) {
  static MeltmapController controller;
  static MeltmapThermocouple thermocouple;
  static uint8_t network[100000];
  static int64_t scratch[256];
  MeltmapSettings settings = meltmap_settings(2000);
  MeltmapInput input = {.track = 1, .distance_um = 15000, .speed = 0.012f, .gate = true};
  MeltmapStart start;
  MeltmapSize table, exact;
  float kelvin;

#define REQUIRE(condition) if (!(condition)) return fprintf(stderr, "%s\n", #condition), 1
  REQUIRE(meltmap_step(&controller, 0, &input).status == MeltmapStatus_BadImage);
  REQUIRE(meltmap_step(NULL, 0, &input).status == MeltmapStatus_BadImage);
  REQUIRE(meltmap_open(&controller, NULL, 0, &settings) == MeltmapOpening_NullPointer);
  REQUIRE(meltmap_open(&controller, meltmap_image, meltmap_image_length, &settings) == MeltmapOpening_Ready);
  REQUIRE(meltmap_step(&controller, 0, NULL).status == MeltmapStatus_BadInput);
  float power = meltmap_step(&controller, 0, &input).power;
  REQUIRE(meltmap_restart(&controller, 2, &start) && start.track == 2 && start.time_us == 4500000);
  REQUIRE(!meltmap_restart(&controller, 3, &start));

  size_t words = meltmap_posterior_scratch(&controller);
  REQUIRE(meltmap_estimate(&controller, 600, 0.01f, 500, &table));
  REQUIRE(meltmap_posterior(&controller, 600, 0.01f, 500, scratch, words, &exact));
  REQUIRE(!meltmap_posterior(&controller, 600, 0.01f, 500, scratch, words - 1, &exact));
  REQUIRE(!meltmap_posterior(&controller, 600, 0.02f, 500, scratch, words, &exact));
  REQUIRE(!meltmap_estimate(&controller, 600, 0.02f, 500, &table));

  REQUIRE(meltmap_open(&controller, meltmap_image, 99, &settings) == MeltmapOpening_Truncated);
  REQUIRE(meltmap_step(&controller, 0, &input).power == 0);

  size_t length = fread(network, 1, sizeof network, stdin);
  REQUIRE(!meltmap_temperature(&thermocouple, 1, 0.015f, -0.001f, 200, &kelvin));
  REQUIRE(meltmap_open_thermocouple(&thermocouple, network, length) == MeltmapOpening_Ready);
  REQUIRE(meltmap_temperature(&thermocouple, 1, 0.015f, -0.001f, 200, &kelvin));
  printf("%.0f W, %.2f mm, %.2f mm, %.3f K", power, 1e3 * table.mean, 1e3 * exact.mean, kelvin);
}
