#include "arch/display.h"
#include "arch/riscv/text.h"

const struct arch_display display_riscv64 = {
	.has_generic_calls = true,
	.is_rare = true,
	.system_calls = "258 riscv_hwprobe riscv_flush_icache ",
	.append_text = riscv_append_text,
};
