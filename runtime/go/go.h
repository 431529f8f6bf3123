/*
 * Go's frames are native, but C code that it calls runs on another stack. Frame pointers lead back
 * only if the C code keeps them, and no callback has moved the goroutine's stack. So the way back
 * is read from a held thread, as Go itself finds it when the call returns.
 */
#pragma once

#include "arch/arch.h"
#include "image/symbols/extents.h"
#include "runtime/runtime.h"

/* Of runtime.asmcgocall, in ELF addresses. */
struct go_layout {
	const struct arch *arch;
	uint64_t way_address;		/* of its code that goes back to the goroutine's stack */
	uint8_t goroutine_at, depth_at; /* from its sp */
	uint64_t frame_size;		/* on the goroutine's stack */
	struct function_bounds text;	/* of all Go's code */
};

extern const struct runtime runtime_go;
