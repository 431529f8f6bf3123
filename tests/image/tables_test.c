/* The tables of names that kernels and JIT compilers write, and our sorted ones. */
#include "tests/support/unit.h"

#include "base/file.h"
#include "base/sorted.h"
#include "image/elf/eh_frame.h"
#include "image/jit/file.h"
#include "image/kernel/kallsyms_cache.h"

#include <unistd.h>

static struct cursor text_cursor(const char *text)
{
	return cursor_over(text, strlen(text));
}

struct item {
	uint64_t address;
	uint64_t arrival;
};

TEST(sorting_by_address_is_stable)
{
	VECTOR(struct item) items = { 0 };
	uint64_t seed = 1;

	for (uint64_t i = 0; i < 5000; i++)
		vector_push(&items, (struct item){ random_next(&seed) & 0x8000ff0000000301, i });
	sorted_sort(&items);
	for (size_t i = 1; i < items.count; i++) {
		const struct item *before = &items.items[i - 1], *after = before + 1;

		assert_true(
			before->address < after->address ||
			(before->address == after->address && before->arrival < after->arrival));
		assert_int_equal(sorted_count_below(&items, after->address) == i,
				 before->address < after->address);
	}
	vector_fini(&items);
}

TEST(a_function_goes_on_after_one_inside_it_and_ends_at_its_size)
{
	CLEANUP(symbols_fini) struct symbols symbols = { 0 };

	vector_push(&symbols.all, (struct symbol){ 0x120, "entry", 0x10 });
	vector_push(&symbols.all, (struct symbol){ 0x140, "label", 0x1000, .is_unsized = true });
	vector_push(&symbols.all, (struct symbol){ 0x100, "whole", 0x100 });
	symbols_sort(&symbols);
	assert_null(symbols_find(&symbols, 0xff));
	assert_string_equal(symbols_find(&symbols, 0x125)->name, "entry");
	assert_string_equal(symbols_find(&symbols, 0x150)->name, "whole");
	assert_null(symbols_find(&symbols, 0x200));
}

TEST(kallsyms_names_functions_in_any_order)
{
	static const struct {
		uint64_t address;
		const char *name;
		uint64_t end;
	} cases[] = {
		{ 0x0ff0, "" },
		{ 0x1000, "startup", 0x1100 },
		{ 0x1100, "memcpy", 0x1200 },
		{ 0x11ff, "memcpy", 0x1200 },
		{ 0x1300, "" },
		{ 0x7fff, "loop_init", 0x8000 },
		{ 0x7fff, "loop_init", 0x8000 },
		{ 0x8010, "loop_init", 0x8100 },
		{ 0xa000, "" },
		{ 0x900000, "" },
	};
	CLEANUP(kallsyms_queries_fini) kallsyms_queries queries = { 0 };

	for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
		vector_push(&queries, (struct kallsyms_query){ .address = cases[i].address });
	kallsyms_match(text_cursor("9000 d __this_module\t[loop]\n"
				   "8100 t loop_exit\t[loop]\n8000 t loop_init\t[loop]\n"),
		       &queries);
	kallsyms_match(text_cursor("\xef\xbb\xbf"
				   "1000 T _text\r\n1000 t startup\r\n\r\n$ cat kallsyms\n"
				   "1100 T __memcpy\n1100 W memcpy\n1180 d table\n1200 T _etext"),
		       &queries);
	kallsyms_conclude(&queries);
	for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
		assert_string_equal(buffer_text(&queries.items[i].name), cases[i].name);
		if (cases[i].end)
			assert_int_equal(queries.items[i].end, cases[i].end);
	}
}

static void ask_at_random(kallsyms_queries *queries, uint64_t base)
{
	uint64_t seed = 2;

	for (int i = 0; i < 300; i++)
		vector_push(queries, (struct kallsyms_query){
					     .address = base + random_below(&seed, 8 << 20) });
	sorted_sort(queries);
}

TEST(the_cached_copy_answers_as_the_running_kernel_does)
{
	CLEANUP(kallsyms_queries_fini) kallsyms_queries fresh = { 0 };
	CLEANUP(kallsyms_queries_fini) kallsyms_queries cached = { 0 };
	CLEANUP(kallsyms_copy_freep) struct kallsyms_copy *open_copy = NULL;
	char folder[] = "/tmp/cgprof-test-XXXXXX";
	struct kernel_anchor anchor;

	if (!kallsyms_read_anchor(&anchor))
		skip();
	setenv("CGPROF_CACHE", mkdtemp(folder), true);
	ask_at_random(&fresh, anchor.address);
	ask_at_random(&cached, anchor.address);
	kallsyms_resolve_afresh(&fresh);
	assert_true(kallsyms_resolve_from_copy(&open_copy, &cached));
	AUTO_FREE char *copy = xasprintf("%s/kallsyms-%u", folder, geteuid());

	assert_int_equal(unlink(copy) | rmdir(folder), 0);
	/* The file is gone, so only the open copy can answer again. */
	kallsyms_queries_fini(&cached);
	ask_at_random(&cached, anchor.address);
	assert_true(kallsyms_resolve_from_copy(&open_copy, &cached));
	size_t named = 0;

	for (size_t i = 0; i < fresh.count; i++) {
		named += fresh.items[i].name.size > 0;
		assert_string_equal(buffer_text(&cached.items[i].name),
				    buffer_text(&fresh.items[i].name));
		assert_int_equal(cached.items[i].start, fresh.items[i].start);
		assert_int_equal(cached.items[i].end, fresh.items[i].end);
	}
	assert_true(named > 0);
}

static void assert_symbol(const struct jit_table *table, size_t index, uint64_t address,
			  const char *name)
{
	const struct jit_symbol symbol = index < table->symbols.count ? table->symbols.items[index]
								      : (struct jit_symbol){ 0 };

	assert_int_equal(symbol.address, address);
	assert_string_equal(string_set_text(&table->names, symbol.name), name);
}

TEST(a_perf_map_is_read_up_to_its_last_whole_line)
{
	CLEANUP(jit_table_fini) struct jit_table table = { 0 };
	const char *text =
		"1000 20 JS:*f a.js:1\r\njunk\n\n0x2000 0x10 void A.b()\n3000 0 empty\n4000 1";

	assert_int_equal(jit_table_parse_map(&table, text_cursor(text)),
			 strlen(text) - strlen("4000 1"));
	assert_int_equal(table.symbols.count, 2);
	assert_symbol(&table, 0, 0x1000, "JS:*f a.js:1");
	assert_symbol(&table, 1, 0x2000, "void A.b()");
}

TEST(a_jitdump_reads_the_same_however_it_grows)
{
	const uint32_t header[10] = { 0x4a695444, 1, sizeof header };
	const uint32_t load[16] = { 0, sizeof load, [8] = 0x1000, [10] = 4, [12] = 7, [14] = 'f' };
	const uint32_t other[5] = { 2, sizeof other };
	const uint32_t move[16] = {
		1, sizeof move, [8] = 0x1000, [10] = 0x2000, [12] = 4, [14] = 7
	};
	CLEANUP(buffer_fini) struct buffer dump = { 0 };

	buffer_append(&dump, header, sizeof header);
	buffer_append(&dump, load, sizeof load);
	buffer_append(&dump, other, sizeof other);
	buffer_append(&dump, move, sizeof move);
	for (size_t step = 1; step < dump.size; step++) {
		CLEANUP(jit_table_fini) struct jit_table table = { 0 };
		size_t position = 0;

		for (size_t written = 0; written < 3 * dump.size; written += step)
			if (position < MIN(written, dump.size))
				position += (size_t)jit_table_parse_dump(
					&table, cursor_over(dump.bytes + position,
							    MIN(written, dump.size) - position));
		assert_int_equal(table.symbols.count, 2);
		assert_symbol(&table, 0, 0x1000, "f");
		assert_symbol(&table, 1, 0x2000, "f");
	}
}

/* How many lines a function gets from V8's dump, whose one line must then be at offset 2. */
static uint32_t count_v8_lines(const char name[8], const char file[8])
{
	const uint32_t header[10] = { 0x4a695444, 1, sizeof header, [4] = 0xdeadbeef };
	uint32_t debug[14] = { 2, sizeof debug, [4] = 0x1000, [6] = 1, [8] = 0x1042, [10] = 5 };
	uint32_t load[16] = { 0, sizeof load, [8] = 0x1000, [10] = 4 };
	CLEANUP(jit_table_fini) struct jit_table table = { 0 };

	memcpy(&debug[12], file, 8);
	memcpy(&load[14], name, 8);
	jit_table_parse_dump(&table, cursor_over(header, sizeof header));
	jit_table_parse_dump(&table, cursor_over(debug, sizeof debug));
	jit_table_parse_dump(&table, cursor_over(load, sizeof load));
	assert_symbol(&table, 0, 0x1000, name);
	vector_for_each(line, &table.lines)
		assert_int_equal(line->offset, 2);
	return table.symbols.count ? table.symbols.items[0].line_count : 0;
}

TEST(lines_from_v8_are_shifted_back_and_false_ones_left_out)
{
	assert_int_equal(count_v8_lines("JS:*hot", "main.js"), 1);
	assert_int_equal(count_v8_lines("JS:^hot", "main.js"), 0);
	assert_int_equal(count_v8_lines("JS:*hot", "t^\xef\\\x05U\0"), 0);
}

/* Of a table with one function, whose common entry has so many letters after its 'z'. */
static bool reads_function(uint8_t letters)
{
	uint8_t bytes[256] = { letters + 12, [8] = 1, 'z' };
	uint8_t *function = bytes + 4 + bytes[0];
	struct eh_frame table = { cursor_over(bytes, sizeof bytes), .word_size = 4 };
	struct cursor rest = table.bytes;
	struct eh_entry entry;

	memset(bytes + 10, 'B', letters);
	function[0] = 16;
	function[4] = bytes[0] + 8;
	function[12] = 1;
	return eh_frame_next(&table, &rest, &entry);
}

TEST(an_unwind_entry_with_endless_letters_is_refused)
{
	assert_true(reads_function(6));
	assert_false(reads_function(200));
}

static void rewrite_and_read(struct jit_file *file, struct jit_table *table, const char *text)
{
	assert_int_equal(pwrite(file->fd, text, strlen(text), 0), strlen(text));
	jit_file_read(file, table, &(struct jit_clock){ .is_live = true }, false);
}

TEST(a_map_that_is_written_afresh_is_read_from_its_start)
{
	CLEANUP(jit_table_fini) struct jit_table table = { 0 };
	CLEANUP(file_closep) const int fd = file_open_temporary(&(struct error){ 0 });
	struct jit_file file = { .fd = fd };

	rewrite_and_read(&file, &table, "1000 10 a\n");
	rewrite_and_read(&file, &table, "1000 10 a\n2000 10 b\n");
	assert_int_equal(table.symbols.count, 2);
	rewrite_and_read(&file, &table, "1000 10 c\n2000 10 d\n3000 10 e\n");
	assert_int_equal(table.symbols.count, 5);
	assert_symbol(&table, 2, 0x1000, "c");
	assert_symbol(&table, 4, 0x3000, "e");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sorting_by_address_is_stable),
		cmocka_unit_test(a_function_goes_on_after_one_inside_it_and_ends_at_its_size),
		cmocka_unit_test(kallsyms_names_functions_in_any_order),
		cmocka_unit_test(the_cached_copy_answers_as_the_running_kernel_does),
		cmocka_unit_test(a_perf_map_is_read_up_to_its_last_whole_line),
		cmocka_unit_test(a_jitdump_reads_the_same_however_it_grows),
		cmocka_unit_test(lines_from_v8_are_shifted_back_and_false_ones_left_out),
		cmocka_unit_test(a_map_that_is_written_afresh_is_read_from_its_start),
		cmocka_unit_test(an_unwind_entry_with_endless_letters_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
