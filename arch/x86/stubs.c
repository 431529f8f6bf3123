#include "arch/x86/stubs.h"

static void add_stub(struct stub_scan *scan, struct cursor bytes, uint64_t address, bool is_64)
{
	struct plt_stub stub = { .start = address, .end = address + cursor_left(&bytes) };

	for (struct cursor rest = bytes; cursor_left(&rest) >= 6; rest.at++) {
		struct cursor jump = rest;
		const uint16_t opcode = cursor_u16(&jump);

		stub.slot = (uint64_t)(int32_t)cursor_u32(&jump);
		if (opcode == 0xa3ff) /* jmp *slot(%ebx) */
			stub.slot += scan->got;
		else if (opcode != 0x25ff) /* jmp *slot, or jmp *slot(%rip) */
			continue;
		if (is_64)
			stub.slot += stub.end - cursor_left(&jump);
		if (scan->add(scan, stub))
			return;
	}
	/* With branch protection, the half that binds a stub lazily is: endbr64; push $index */
	if (cursor_u32(&bytes) == 0xfa1e0ff3 && cursor_u8(&bytes) == 0x68) {
		stub.slot = cursor_u32(&bytes);
		stub.is_numbered = true;
		scan->add(scan, stub);
	}
}

static void find_stubs(struct stub_scan *scan, bool is_64)
{
	struct cursor code = code_cursor(&scan->code, scan->code.address);
	/* A stub that is never bound lazily is a jump and a nop, in 8 bytes. */
	const bool is_short = cursor_left(&code) >= 8 && code.at[1] != 0x35 && code.at[7] == 0x90 &&
			      (code.at[0] == 0xff || code.at[0] == 0xf2);
	const size_t size = is_short ? 8 : 16;

	for (uint64_t address = scan->code.address; cursor_left(&code) >= size; address += size)
		add_stub(scan, cursor_take(&code, size), address, is_64);
}

void x86_64_find_stubs(struct stub_scan *scan)
{
	find_stubs(scan, true);
}

void i386_find_stubs(struct stub_scan *scan)
{
	find_stubs(scan, false);
}

/* An instruction that reads a slot names it in its last four bytes. */
static uint64_t last_displacement(const struct code *code, uint64_t end)
{
	struct cursor tail = code_cursor(code, end - sizeof(int32_t));

	return (uint64_t)(int32_t)cursor_u32(&tail);
}

unsigned x86_64_named_slots(const struct code *code, uint64_t end, uint64_t got,
			    uint64_t slots[NAMED_SLOT_LIMIT])
{
	(void)got;
	slots[0] = end + last_displacement(code, end);
	return 1;
}

/* Position-independent code counts from the GOT, and other code from 0. */
unsigned i386_named_slots(const struct code *code, uint64_t end, uint64_t got,
			  uint64_t slots[NAMED_SLOT_LIMIT])
{
	slots[0] = last_displacement(code, end);
	slots[1] = got + slots[0];
	return 2;
}
