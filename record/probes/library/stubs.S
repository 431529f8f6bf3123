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

#if defined(__x86_64__)

	/* After this, 8(%rbp) holds the stub's return address. */
	.macro	count function, first, second
	endbr64
	push	%rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov	%rsp, %rbp
	.cfi_def_cfa_register %rbp
	.irp	register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
	push	%\register
	.endr
	and	$-16, %rsp
	mov	(%rbp), %rax
	mov	\first, %rdi
	mov	\second, %rsi
	call	\function
	lea	-72(%rbp), %rsp
	.irp	register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax, rbp
	pop	%\register
	.endr
	.cfi_def_cfa %rsp, 8
	.endm

	/* Called once the function has made its frame. */
function mcount
	count	count_from_mcount, 8(%rax), 8(%rbp)
	ret
end mcount
alias _mcount, mcount

	/* Called before anything else. */
function __fentry__
	count	count_from_mcount, 16(%rbp), 8(%rbp)
	ret
end __fentry__

	/* The trampoline has pushed the function's distance from the gate. */
	.hidden	count_trampoline_stub
function count_trampoline_stub
	count	count_from_trampoline, 24(%rbp), 16(%rbp)
	ret	$8
end count_trampoline_stub

	.macro	gate
	jmp	*1f(%rip)
	.balign	8
1:	.quad	count_trampoline_stub
	.endm

#elif defined(__i386__)

	.macro	count first
	push	%ebp
	.cfi_def_cfa_offset 8
	.cfi_offset %ebp, -8
	mov	%esp, %ebp
	.cfi_def_cfa_register %ebp
	.irp	register, eax, ecx, edx
	push	%\register
	.endr
	and	$-16, %esp
	sub	$8, %esp
	mov	(%ebp), %eax
	pushl	4(%ebp)
	pushl	\first
	call	count_from_mcount
	lea	-12(%ebp), %esp
	.irp	register, edx, ecx, eax, ebp
	pop	%\register
	.endr
	.cfi_def_cfa %esp, 4
	ret
	.endm

function mcount
	count	4(%eax)
end mcount
alias _mcount, mcount

function __fentry__
	count	8(%ebp)
end __fentry__

#elif defined(__aarch64__)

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

	.macro	gate
	ldr	x16, 1f
	br	x16
1:	.quad	count_trampoline_stub
	.endm

#elif defined(__arm__)

	.syntax	unified

	/* The function has pushed its return address, which this must pop into lr. */
function __gnu_mcount_nc
	push	{r0-r3, ip, lr}
	push	{r4}
#ifdef __ARM_PCS_VFP
	vpush	{d0-d7}
	ldr	r0, [sp, #92]
#else
	ldr	r0, [sp, #28]
#endif
	mov	r1, lr
	bl	count_from_mcount
#ifdef __ARM_PCS_VFP
	vpop	{d0-d7}
#endif
	pop	{r4}
	ldr	r0, [sp, #20]
	ldr	lr, [sp, #24]
	str	r0, [sp, #24]
	pop	{r0-r3, ip}
	add	sp, sp, #4
	pop	{pc}
end __gnu_mcount_nc

#endif

	.section .data.rel.ro, "aw"
	.balign	16
	.globl	count_gate
	.hidden	count_gate
count_gate:
#if defined(__x86_64__) || defined(__aarch64__)
	gate
#else
	.zero	16
#endif

	.section .note.GNU-stack, "", %progbits
