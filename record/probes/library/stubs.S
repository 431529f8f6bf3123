/*
 * The hooks of -pg and of cgrec's trampolines. They run while a function's arguments are still in
 * registers, and a caller may even count on registers that the function is known not to touch, so
 * they save all that C code may change. That code is built to leave vector registers alone.
 */

	.macro	function name
	.globl	\name
	.type	\name, %function
	.balign	16
\name:
	.cfi_startproc
	.endm

	.macro	end name
	.cfi_endproc
	.size	\name, . - \name
	.endm

	.macro	alias name, other
	.globl	\name
	.type	\name, %function
	.set	\name, \other
	.endm

	.text

#include "arch/count_stubs.inc"

	.section .data.rel.ro, "aw"
	.balign	16
	.globl	count_gate
	.hidden	count_gate
count_gate:
#ifdef HAS_GATE
	gate
#else
	.zero	16
#endif

	.section .note.GNU-stack, "", %progbits
