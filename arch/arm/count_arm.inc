/* The hooks that count calls on 32-bit ARM. See arch/count_stubs.inc. */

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
