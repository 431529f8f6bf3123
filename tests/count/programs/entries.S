/*
 * Functions that begin with each kind of instruction that a trampoline has to move, or must leave
 * alone. main() calls each with 0 and with 1, and returns the sum of their results: 42.
 */
	.macro	function name, alignment=16
	.balign	\alignment
	.type	\name, %function
\name:
	.endm

	.macro	end name
	.size	\name, . - \name
	.endm

	.data
three:	.long	3
	.balign	8
pointer: .quad	plain

	.text
	.globl	main
#ifdef __x86_64__
function plain			/* 1 + 1 */
	mov	$1, %eax
	ret
end plain
function reads_data		/* 3 + 3 */
	mov	three(%rip), %eax
	ret
end reads_data
function compares_data		/* 1 + 1; a constant follows the distance */
	cmpl	$3, three(%rip)
	sete	%al
	movzbl	%al, %eax
	ret
end compares_data
function wide_constant		/* 5 + 5; its first byte looks like a ModRM */
	movabs	$5, %rax
	ret
end wide_constant
function branches		/* 2 + 7 */
	test	%edi, %edi
	je	1f
	mov	$7, %eax
	ret
1:	mov	$2, %eax
	ret
end branches
function jumps			/* 1 + 1 */
	jmp	plain
end jumps
function calls			/* 2 + 2 */
	push	%rax
	call	plain
	pop	%rcx
	inc	%eax
	ret
end calls
function calls_pointer		/* 1 + 1 */
	push	%rax
	call	*pointer(%rip)
	pop	%rcx
	ret
end calls_pointer
function loops			/* 2 + 2; the loop leads into the first five bytes */
	xor	%eax, %eax
1:	inc	%eax
	cmp	$2, %eax
	jne	1b
	ret
end loops
function spins			/* 0 + 0; each loop leads to the first instruction, and is no call */
	inc	%edi
	mov	$0, %eax
	cmp	$3, %edi
	jl	spins
	cmp	$6, %edi
	jl	spins
	ret
end spins
function spins_at_once		/* 0 + 0 */
	dec	%edi
	jns	spins_at_once
	xor	%eax, %eax
	ret
end spins_at_once
function spins_to_the_end	/* 0 + 0; there is no room after its jump */
	mov	$0, %eax
	cmp	$4, %edi
	je	1f
	inc	%edi
	jmp	spins_to_the_end
1:	ret
end spins_to_the_end
function tiny			/* 0 + 1; another function follows at once */
	mov	%edi, %eax
	ret
end tiny
function after_tiny, 1		/* 0 + 0 */
	mov	$0, %eax
	ret
end after_tiny

function main
	push	%rbx
	xor	%ebx, %ebx
	.irp	name, plain, reads_data, compares_data, wide_constant, branches, jumps, calls, \
		calls_pointer, loops, spins, spins_at_once, spins_to_the_end, tiny, after_tiny
	.irp	value, 0, 1
	mov	$\value, %edi
	call	\name
	add	%eax, %ebx
	.endr
	.endr
	mov	%ebx, %eax
	pop	%rbx
	ret
end main
#else
function plain			/* 1 + 1 */
	mov	w0, #1
	ret
end plain
function reads_data		/* 3 + 3 */
	adrp	x0, three
	ldr	w0, [x0, :lo12:three]
	ret
end reads_data
function branches		/* 2 + 7 */
	cbz	w0, 1f
	mov	w0, #7
	ret
1:	mov	w0, #2
	ret
end branches
function tests_bit		/* 4 + 9 */
	tbnz	w0, #0, 1f
	mov	w0, #4
	ret
1:	mov	w0, #9
	ret
end tests_bit
function jumps			/* 1 + 1 */
	b	plain
end jumps
function tiny			/* 0 + 1 */
	ret
end tiny
function spins			/* 0 + 0; the loop leads to the first instruction, and is no call */
	add	w0, w0, #1
	tbz	w0, #2, spins
	mov	w0, #0
	ret
end spins
function takes_address		/* 4 + 5 */
	adr	x1, takes_address
	add	w0, w0, #4
	ret
end takes_address

function main
	stp	x19, x30, [sp, #-16]!
	mov	w19, #0
	.irp	name, plain, reads_data, branches, tests_bit, jumps, tiny, spins, takes_address
	.irp	value, 0, 1
	mov	w0, #\value
	bl	\name
	add	w19, w19, w0
	.endr
	.endr
	mov	w0, w19
	ldp	x19, x30, [sp], #16
	ret
end main
#endif

	.section .note.GNU-stack, "", %progbits
