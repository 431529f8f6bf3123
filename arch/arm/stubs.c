#include "arch/arm/stubs.h"

#include "arch/arm/op.h"

/* adrp x16, PAGE; ldr x17, [x16, OFFSET]; add; [autia1716;] br x17 */
bool a64_read_stub(struct cursor *code, uint64_t address, uint64_t *slot)
{
	const uint32_t word = cursor_u32(code), load = cursor_u32(code);
	const uint32_t pages = bits(word, 23, 5) << 2 | bits(word, 30, 29);

	if ((word & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
		return false;
	*slot = (address & ~UINT64_C(0xfff)) + ((uint64_t)(int64_t)sign_extend(pages, 21) << 12) +
		bits(load, 21, 10) * sizeof(uint64_t);
	cursor_skip(code, 4);
	if (cursor_u32(code) != 0xd61f0220)
		cursor_skip(code, 4);
	return !code->failed;
}

bool a32_read_stub(struct cursor *code, uint64_t address, uint64_t *slot)
{
	uint32_t word = cursor_u32(code);

	if (word == 0xe59fc004) { /* ldr ip, [pc, #4]; add ip, ip, pc; ldr pc, [ip]; .word */
		cursor_skip(code, 8);
		*slot = (uint32_t)(address + 12 + cursor_u32(code));
		return !code->failed;
	}
	if (word >> 12 != 0xe28fc) /* add ip, pc, #N */
		return false;
	address += 8 + (uint64_t)a32_immediate(word);
	for (int i = 0; (word = cursor_u32(code)) >> 12 == 0xe28cc && i < 2; i++)
		address += a32_immediate(word); /* add ip, ip, #N */
	*slot = (uint32_t)(address + bits(word, 11, 0));
	return word >> 12 == 0xe5bcf; /* ldr pc, [ip, #N]! */
}
