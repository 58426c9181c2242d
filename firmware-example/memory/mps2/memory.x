/* Arm MPS2 with AN386, a Cortex-M4F. The two image slots, of 1 MB each, follow the code. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 1M
  RAM : ORIGIN = 0x20000000, LENGTH = 64K
}
_image = 0x00100000;
_image_end = 0x00200000;
