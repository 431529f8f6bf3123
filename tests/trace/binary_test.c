/* Binary trace records and ring buffer pages, written by hand. */
#include "import/trace/binary/layout.h"
#include "import/trace/dat/pages.h"
#include "tests/support/unit.h"

static unsigned hints_of(uint64_t last_argument)
{
	static const char format[] =
		"name: sys_enter\nID: 22\nformat:\n"
		"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
		"\tfield:long id;\toffset:8;\tsize:8;\tsigned:1;\n"
		"\tfield:unsigned long args[6];\toffset:16;\tsize:48;\tsigned:0;\n\n";
	const uint64_t record[] = { 0, htole64(13), 0, 0, 0, 0, 0, htole64(last_argument) };
	CLEANUP(string_set_fini) struct string_set strings = { 0 };
	struct trace_event event;
	struct layout layout;
	uint32_t tid;

	assert_true(layout_parse(&layout, cursor_over(format, strlen(format)), &strings));
	assert_true(layout_decode(&layout, cursor_over(record, sizeof record), &strings, NULL,
				  &event, &tid));
	assert_int_equal(event.syscall.number, 13);
	return event.syscall.hints;
}

TEST(the_arguments_of_a_system_call_hint_at_its_word_size)
{
	if (!layout_is_supported(&(struct error){ 0 }))
		skip();
	assert_int_equal(hints_of(0x7ffe0babe8fc), TRACE_HAS_64_BIT_VALUE);
	assert_int_equal(hints_of(0xffd3a21c), TRACE_HAS_32_BIT_ADDRESS);
	assert_int_equal(hints_of((uint32_t)-100), 0);
	assert_int_equal(hints_of(4096), 0);
}

static struct dat_pages pages_over(struct dat_file *file, const void *page, uint32_t size)
{
	return (struct dat_pages){ .file = file,
				   .stream.page_size = size,
				   .has_ended = true,
				   .later_pages = cursor_over(page, size),
				   .entries = cursor_over(NULL, 0) };
}

/* The first step through a page whose only entry has this header word and length. */
static enum dat_step step_through(uint32_t header, uint32_t length)
{
	const uint32_t page[16] = { [2] = htole32(8), [4] = htole32(header), htole32(length) };
	struct dat_file file = { .word_size = 8 };
	struct dat_pages pages = pages_over(&file, page, sizeof page);

	return dat_pages_next(&pages);
}

TEST(an_entry_that_leads_out_of_its_page_is_damage)
{
	const uint32_t sized = 0, padding = 1 << 5 | 29;

	assert_int_equal(step_through(sized, 4), DAT_ENTRY);
	assert_int_equal(step_through(padding, 4), DAT_END);
	assert_int_equal(step_through(sized, 8), DAT_DAMAGE);
	assert_int_equal(step_through(padding, (uint32_t)-4), DAT_DAMAGE);
	assert_int_equal(step_through(padding, 0), DAT_DAMAGE);
}

/* The time of an entry that comes 3 ns after an entry of this type, which holds 2^27 + 5 ns. */
static uint64_t time_after(uint64_t page_time, uint32_t type)
{
	const uint32_t page[16] = { htole32((uint32_t)page_time),
				    htole32((uint32_t)(page_time >> 32)),
				    htole32(16),
				    0,
				    htole32(5 << 5 | type),
				    htole32(1),
				    htole32(3 << 5 | 1) };
	struct dat_file file = { .word_size = 8 };
	struct dat_pages pages = pages_over(&file, page, sizeof page);

	assert_int_equal(dat_pages_next(&pages), DAT_ENTRY);
	return pages.time;
}

TEST(an_extension_adds_to_the_time_and_a_stamp_replaces_it)
{
	const uint32_t extension = 30, stamp = 31;
	const uint64_t held = (1 << 27) + 5, above_stamp = UINT64_C(1) << 59;

	assert_int_equal(time_after(1000, extension), 1000 + held + 3);
	assert_int_equal(time_after(1000, stamp), held + 3);
	assert_int_equal(time_after(above_stamp + 1000, stamp), above_stamp + held + 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_arguments_of_a_system_call_hint_at_its_word_size),
		cmocka_unit_test(an_entry_that_leads_out_of_its_page_is_damage),
		cmocka_unit_test(an_extension_adds_to_the_time_and_a_stamp_replaces_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
