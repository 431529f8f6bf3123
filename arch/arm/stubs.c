#include "arch/arm/stubs.h"

#include "arch/arm/isa.h"

/* Each reader consumes an entry that lies at `address`, and gives the slot that it jumps through.
 */

/* adrp x16, PAGE; ldr x17, [x16, OFFSET]; add; [autia1716;] br x17 */
static bool a64_read_stub(struct cursor *code, uint64_t address, uint64_t *slot)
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

static bool a32_read_stub(struct cursor *code, uint64_t address, uint64_t *slot)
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

bool arm_stub_slot(const struct code *code, uint64_t address, uint64_t *slot)
{
	/* Thumb code may enter by a "bx pc" just before. */
	const uint64_t start = address + (code_u16(code, address) == THUMB_BX_PC ? 4 : 0);
	struct cursor stub = code_cursor(code, start);

	return a32_read_stub(&stub, start, slot);
}

bool arm64_stub_slot(const struct code *code, uint64_t address, uint64_t *slot)
{
	const uint64_t start = address + (code_u32(code, address) == A64_BTI_C ? 4 : 0);
	struct cursor stub = code_cursor(code, start);

	return a64_read_stub(&stub, start, slot);
}

void arm64_find_stubs(struct stub_scan *scan)
{
	const struct code *code = &scan->code;

	for (uint64_t address = code->address; code_contains(code, address); address += 4) {
		struct cursor rest = code_cursor(code, address);
		struct plt_stub stub = { .start = address };

		if (!a64_read_stub(&rest, address, &stub.slot))
			continue;
		if (code_u32(code, address - 4) == A64_BTI_C)
			stub.start -= 4;
		stub.end = code->address + code->size - cursor_left(&rest);
		scan->add(scan, stub);
	}
}

void arm_find_stubs(struct stub_scan *scan)
{
	const struct code *code = &scan->code;

	for (uint64_t address = code->address; code_contains(code, address); address += 4) {
		struct cursor rest = code_cursor(code, address);
		struct plt_stub stub = { .start = address };

		if (!a32_read_stub(&rest, address, &stub.slot))
			continue;
		stub.end = code->address + code->size - cursor_left(&rest);
		if (scan->add(scan, stub) && code_u16(code, address - 4) == THUMB_BX_PC)
			scan->add(scan, (struct plt_stub){ .start = address - 4,
							   .end = address,
							   .slot = stub.slot,
							   .is_thumb = true });
	}
}
