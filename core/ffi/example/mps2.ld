MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 4M
  RAM : ORIGIN = 0x20000000, LENGTH = 64K
}
ENTRY(reset)
SECTIONS
{
  .text : {
    LONG(ORIGIN(RAM) + LENGTH(RAM))
    LONG(reset | 1)
    *(.text*) *(.rodata*)
    . = ALIGN(4);
  } > FLASH
  .data : { data_start = .; *(.data*) . = ALIGN(4); data_end = .; } > RAM AT > FLASH
  .bss : { *(.bss*) . = ALIGN(4); bss_end = .; } > RAM
  data_source = LOADADDR(.data);
  /DISCARD/ : { *(.ARM.exidx*) }
}
