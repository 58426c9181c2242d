# make IMAGE=image.c, where image.c is from `meltmap export --format c`.
HERE := $(dir $(lastword $(MAKEFILE_LIST)))
LIBRARY ?= $(HERE)../../../target/thumbv7em-none-eabihf/firmware/libmeltmap_ffi.a
CFLAGS = -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 -std=c11 -O2 -Wall -Wextra -Wpedantic -Werror

example.elf: $(HERE)main.c $(HERE)startup.c $(IMAGE) $(LIBRARY)
	arm-none-eabi-gcc $(CFLAGS) -ffreestanding -I$(HERE).. -nostdlib -T$(HERE)mps2.ld -Wl,--gc-sections,-z,noexecstack $^ -o $@
