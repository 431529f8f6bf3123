/* The hook that counts calls on riscv64. See arch/count_stubs.inc. */

	/* Compilers call it as any function, with the return address as its argument. */
function _mcount
	mv	a1, ra
	tail	count_from_mcount
end _mcount
