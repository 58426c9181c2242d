/* BBC micro:bit, a Cortex-M0. The image follows the code. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 96K
  RAM : ORIGIN = 0x20000000, LENGTH = 16K
}
_image = 0x00018000;
_image_end = 0x00040000;
