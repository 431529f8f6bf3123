# The source of v2-fingerprint.elf, which v2-fingerprint.data is a recording of:
# cc -nostdlib -static -Wl,--build-id=none,-z,noseparate-code
	.globl	_start
	.type	_start, @function
_start:	mov	$100000000, %ecx
1:	dec	%ecx
	jnz	1b
	mov	$60, %eax
	xor	%edi, %edi
	syscall
	.size	_start, . - _start
	.section .note.GNU-stack, "", @progbits
