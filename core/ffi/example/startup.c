/* Starts a Cortex-M4F with no C library. */
#include <stdint.h>

extern uint32_t data_source[], data_start[], data_end[], bss_end[];
int main(void);
void reset(void);

void reset(void) {
  *(volatile uint32_t *)0xe000ed88 |= 0xfu << 20; /* Turn the floating-point unit on. */
  __asm__ volatile("dsb\n isb");
  const uint32_t *from = data_source;
  for (volatile uint32_t *to = data_start; to < bss_end; to++) *to = to < data_end ? *from++ : 0;
  main();
}
