/* The hooks that count calls on i386. See arch/count_stubs.inc. */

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
