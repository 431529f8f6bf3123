/* For riscv64. Starts as musl does, by a jump, with a stray value in ra as execve can leave it. */
	.globl	_start
_start:
	li	ra, 0x7654
	j	outer
	.skip	512

outer:
	addi	sp, sp, -16
	sd	ra, 8(sp)
	li	a0, 500
	call	spin
	beqz	a0, 1f
	ld	ra, 8(sp)
	addi	sp, sp, 16
	ret
1:	li	a7, 93
	ecall
	unimp

spin:
	addi	a0, a0, -1
	bnez	a0, spin
	ret
