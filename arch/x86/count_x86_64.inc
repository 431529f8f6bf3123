/* The hooks that count calls on x86-64. See arch/count_stubs.inc. */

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

#define HAS_GATE
	.macro	gate
	jmp	*1f(%rip)
	.balign	8
1:	.quad	count_trampoline_stub
	.endm
