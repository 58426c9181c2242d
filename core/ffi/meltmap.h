/* The meltmap controller. cbindgen writes this file from core/ffi; do not edit it. */

#ifndef MELTMAP_H
#define MELTMAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// What came of opening an image.
enum MeltmapOpening
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // It is ready for use.
  MeltmapOpening_Ready,
  // A pointer is null.
  MeltmapOpening_NullPointer,
  // The bytes are no image.
  MeltmapOpening_Magic,
  // The image is of another version.
  MeltmapOpening_Version,
  // The image is shorter than it says.
  MeltmapOpening_Truncated,
  // The image is damaged.
  MeltmapOpening_Checksum,
  // The image breaks the format's rules.
  MeltmapOpening_Malformed,
  // The settings are not finite, or leave no power within the image's limits.
  MeltmapOpening_Settings,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum MeltmapOpening MeltmapOpening;
#else
typedef uint8_t MeltmapOpening;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Why the power is what it is. It is 0 in all but the first two.
enum MeltmapStatus
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // Following the schedule along a track.
  MeltmapStatus_Playing,
  // Following the schedule by time through a planned stop.
  MeltmapStatus_Dwelling,
  // The machine's beam gate is low.
  MeltmapStatus_GateLow,
  // The machine is in a feed hold, or stands still where it should move.
  MeltmapStatus_Held,
  // The place is on no track.
  MeltmapStatus_BetweenTracks,
  // The place is after the last track.
  MeltmapStatus_Finished,
  // The reading is too old or from the future, or the clock ran backwards.
  MeltmapStatus_StaleInput,
  // The speed or trim is not finite, the speed is negative, or a position came without a speed.
  MeltmapStatus_BadInput,
  // There is no usable image.
  MeltmapStatus_BadImage,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum MeltmapStatus MeltmapStatus;
#else
typedef uint8_t MeltmapStatus;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The firmware's own rules. No image can change them.
typedef struct MeltmapSettings {
  // The most power ever commanded, W.
  float ceiling;
  // The most that a feedback loop may add or take away, W.
  float most_trim;
  // An input older than this turns the beam off, µs.
  uint32_t stale_us;
  // An unplanned standstill longer than this turns the beam off, µs.
  uint32_t stall_us;
  // Losing more than this against the plan with the beam off flags the part as cooled, µs.
  uint32_t cooling_us;
} MeltmapSettings;

// Room for a controller, whose fields are private. One that is all zeros commands zero.
typedef struct MeltmapController {
  uint64_t memory[96];
} MeltmapController;

// One command.
typedef struct MeltmapOutput {
  // W.
  float power;
  // Why.
  MeltmapStatus status;
  // The part is colder than planned, after a pause or a start part-way. It stays set to the end of the layer.
  bool cooled;
  // The power, speed or state is outside the map's trained range, or there is no map and the speed is 2% off.
  bool outside_range;
  // A limit on trim, power or slew changed the command.
  bool limited;
} MeltmapOutput;

// One reading of the machine. All zeros is a machine at rest with its gate low.
typedef struct MeltmapInput {
  // When it was taken, µs on the clock that is given to `meltmap_step`.
  uint64_t sampled_us;
  // With `by_time`: µs from the start of the job at planned speed.
  uint64_t time_us;
  // Without `by_time`: the count of beam-ons in the program, from 1.
  uint32_t track;
  // Without `by_time`: µm along the path since that beam-on.
  uint32_t distance_um;
  // The speed along the path, m/s.
  float speed;
  // What a feedback loop adds, W. It is 0 without one.
  float trim;
  // Whether the place is a time and not a position.
  bool by_time;
  // With `by_time`: whether to take the speed as planned, and ignore `speed`.
  bool speed_as_planned;
  // Whether the machine allows the beam on.
  bool gate;
  // Whether the machine is in a feed hold.
  bool hold;
} MeltmapInput;

// Where a layer begins.
typedef struct MeltmapStart {
  // The place in time, µs.
  uint64_t time_us;
  // The number of its first track.
  uint32_t track;
} MeltmapStart;

// A predicted size of the melt pool.
typedef struct MeltmapSize {
  // m.
  float mean;
  // The standard deviation, m.
  float sd;
} MeltmapSize;

// Room for a temperature network, whose fields are private. One that is all zeros gives no temperature.
typedef struct MeltmapThermocouple {
  uint64_t memory[24];
} MeltmapThermocouple;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The usual settings for a laser that is never to be asked for more than `ceiling` watts.
struct MeltmapSettings meltmap_settings(float ceiling);

// Checks an image and sets `controller` to play it. After a failure, `controller` commands zero.
//
// # Safety
// The `length` bytes at `image` must stay unchanged for as long as `controller` is used. They may run past the image.
MeltmapOpening meltmap_open(struct MeltmapController *controller,
                            const uint8_t *image,
                            size_t length,
                            const struct MeltmapSettings *settings);

// The command for a reading. `clock_us` never stops or wraps, and has any origin.
struct MeltmapOutput meltmap_step(struct MeltmapController *controller,
                                  uint64_t clock_us,
                                  const struct MeltmapInput *input);

// Forgets what has been played, and says where a layer begins. False if there is no such layer.
bool meltmap_restart(struct MeltmapController *controller, uint32_t layer, struct MeltmapStart *start);

// The real-time table's size at a power in W, a speed in m/s and a state.
//
// False if the image has no table or an input is outside its trained range.
bool meltmap_estimate(struct MeltmapController *controller,
                      float power,
                      float speed,
                      float state,
                      struct MeltmapSize *size);

// How many words of scratch memory `meltmap_posterior` needs, or 0 if the image has no exact posterior.
size_t meltmap_posterior_scratch(struct MeltmapController *controller);

// Like `meltmap_estimate`, from the exact posterior. It is too slow for a control step. False if `scratch` is short.
//
// # Safety
// `scratch` must have room for `words` values.
bool meltmap_posterior(struct MeltmapController *controller,
                       float power,
                       float speed,
                       float state,
                       int64_t *scratch,
                       size_t words,
                       struct MeltmapSize *size);

// Checks a temperature network's image and sets `thermocouple` to use it.
//
// # Safety
// The `length` bytes at `image` must stay unchanged for as long as `thermocouple` is used.
MeltmapOpening meltmap_open_thermocouple(struct MeltmapThermocouple *thermocouple, const uint8_t *image, size_t length);

// The temperature in K, at an input energy over the nominal one, `x` and `z` in m, and a time in s.
//
// False if an input is outside its trained range, or there is no material there yet.
bool meltmap_temperature(struct MeltmapThermocouple *thermocouple,
                         float energy,
                         float x,
                         float z,
                         float time,
                         float *kelvin);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* MELTMAP_H */
