#include "arch/arm/exidx.h"
#include "tests/arm/rule_text.h"
#include "tests/support/unit.h"

enum {
	FUNCTION = 0x1000,
	NEXT_FUNCTION = 0x1100,
	INDEX = 0x2000,
	TABLE = 0x3000,
	IN_TABLE = TABLE - (INDEX + 4), /* as an entry's second word */
};

static uint32_t prel31(uint32_t target, uint32_t place)
{
	return htole32((target - place) & 0x7fffffff);
}

/* Checks the rule at a return address, where FUNCTION has this entry and the next has none. */
static void check(uint64_t address, uint32_t entry, const uint32_t table[3], const char *expected)
{
	const uint32_t index[] = { prel31(FUNCTION, INDEX), htole32(entry),
				   prel31(NEXT_FUNCTION, INDEX + 8), htole32(1) };
	const uint32_t words[] = { htole32(table[0]), htole32(table[1]), htole32(table[2]) };
	const struct code segment = { (const uint8_t *)words, sizeof words, TABLE };
	const struct site site = {
		.address = address,
		.is_return = true,
		.exidx = { (const uint8_t *)index, sizeof index, INDEX },
		.segments = &segment,
		.segment_count = 1,
	};
	CLEANUP(buffer_fini) struct buffer text = { 0 };
	struct rule rule = { 0 };

	if (exidx_find_rule(&site, &rule))
		rule_text(&text, &arch_arm, &rule);
	assert_string_equal(buffer_text(&text), expected);
}

static const uint32_t NO_TABLE[3];

TEST(short_entries_stand_in_the_index)
{
	check(FUNCTION + 8, 0x8003abb0, NO_TABLE,
	      "sp+36 [-4] r7=[-8]"); /* sp += 16; pop {r4-r7, lr} */
	check(FUNCTION + 8, 0x80978408, NO_TABLE, "r7+8 [-4] r7=[-8]"); /* sp = r7; pop {r7, lr} */
	check(FUNCTION + 8, 0x80c981a8, NO_TABLE, "sp+24 [-4]");  /* vpop {d8-d9}; pop {r4, lr} */
	check(FUNCTION + 8, 0x80b201a8, NO_TABLE, "sp+528 [-4]"); /* sp += 520; pop {r4, lr} */
	check(FUNCTION + 8, 0x80a8b10f, NO_TABLE, "sp+24 [-20]"); /* pop {r4, lr}; pop {r0-r3} */
}

TEST(long_entries_stand_in_the_table)
{
	/* sp = fp; sp -= 4; pop {fp, lr} */
	check(FUNCTION + 8, IN_TABLE, (uint32_t[3]){ 0x81019b40, 0x8480b0b0 },
	      "r11+4 [-4] r11=[-8]");
	/* The same after a personality routine. */
	check(FUNCTION + 8, IN_TABLE, (uint32_t[3]){ 0x100, 0x019b4084, 0x80b0b0b0 },
	      "r11+4 [-4] r11=[-8]");
}

TEST(a_call_that_ends_a_function_belongs_to_it)
{
	check(NEXT_FUNCTION, 0x80a8b0b0, NO_TABLE, "sp+8 [-4]");
	check(NEXT_FUNCTION + 4, 0x80a8b0b0, NO_TABLE, "");
	check(FUNCTION, 0x80a8b0b0, NO_TABLE, "");
}

TEST(unusable_entries_give_no_rule)
{
	check(FUNCTION + 8, 0x80b0b0b0, NO_TABLE, ""); /* leaves lr where a call overwrites it */
	check(FUNCTION + 8, 0x808000b0, NO_TABLE, ""); /* refuses to unwind */
	check(FUNCTION + 8, 0x80a8ffb0, NO_TABLE, ""); /* a spare opcode */
	check(FUNCTION + 8, 0x80a80084, NO_TABLE, ""); /* an opcode cut short */
	check(FUNCTION + 8, IN_TABLE, (uint32_t[3]){ 0x81ffa8b0 }, ""); /* longer than the file */
	check(FUNCTION + 8, IN_TABLE + 64, NO_TABLE, "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(short_entries_stand_in_the_index),
		cmocka_unit_test(long_entries_stand_in_the_table),
		cmocka_unit_test(a_call_that_ends_a_function_belongs_to_it),
		cmocka_unit_test(unusable_entries_give_no_rule),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
