/* The hooks that count calls on arm64. See arch/count_stubs.inc. */

	.macro	each_pair operation
	\operation x0, x1, [sp, #16]
	\operation x2, x3, [sp, #32]
	\operation x4, x5, [sp, #48]
	\operation x6, x7, [sp, #64]
	\operation x8, x9, [sp, #80]
	\operation x10, x11, [sp, #96]
	\operation x12, x13, [sp, #112]
	\operation x14, x15, [sp, #128]
	\operation x17, x18, [sp, #144]
	.endm

	.macro	save
	hint	#34			/* bti c */
	stp	x29, x30, [sp, #-160]!
	.cfi_def_cfa_offset 160
	.cfi_offset x29, -160
	.cfi_offset x30, -152
	each_pair stp
	.endm

	.macro	restore
	each_pair ldp
	ldp	x29, x30, [sp], #160
	.cfi_def_cfa_offset 0
	.cfi_restore x29
	.cfi_restore x30
	.endm

	/* gcc passes the return address and older clang does not, but both make a frame record. */
function _mcount
	save
	mov	x1, x30
	ldr	x30, [x29, #8]
	hint	#7			/* xpaclri: strips pointer authentication */
	mov	x0, x30
	bl	count_from_mcount
	restore
	ret
end _mcount
alias mcount, _mcount

	/* x17 holds the return address, and the function's distance follows the trampoline's call. */
	.hidden	count_trampoline_stub
function count_trampoline_stub
	save
	mov	x0, x17
	ldr	w1, [x30]
	bl	count_from_trampoline
	restore
	add	x16, x30, #4
	mov	x30, x17
	ret	x16
end count_trampoline_stub

#define HAS_GATE
	.macro	gate
	ldr	x16, 1f
	br	x16
1:	.quad	count_trampoline_stub
	.endm
