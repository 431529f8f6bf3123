#include "base/buffer.h"
#include "base/cursor.h"
#include "base/key_set.h"
#include "base/map.h"
#include "base/string_set.h"
#include "base/time_heap.h"
#include "tests/support/unit.h"

TEST(map_agrees_with_an_array_through_sets_and_removals)
{
	enum {
		KEYS = 300
	};
	CLEANUP(map_fini) struct map map = { 0 };
	uint64_t model[KEYS] = { 0 }, seed = 1;
	size_t present = 0, visited = 0;

	for (int step = 0; step < 20000; step++) {
		uint32_t key = random_below(&seed, KEYS), other = random_below(&seed, KEYS);

		model[key] = random_below(&seed, 3);
		map_set(&map, key, model[key]);
		assert_int_equal(map_get(&map, other), model[other]);
	}
	for (size_t key = 0; key < KEYS; key++)
		present += model[key] != 0;
	for (size_t position = 0; map_next(&map, &position);)
		visited++;
	assert_int_equal(map.count, present);
	assert_int_equal(visited, present);
}

TEST(key_set_numbers_keys_in_order_of_arrival)
{
	CLEANUP(key_set_fini) struct key_set set = { 0 };

	for (int pass = 0; pass < 2; pass++)
		for (uint32_t i = 0; i < 5000; i++) {
			const uint32_t key[3] = { i * 7, 0, i };

			assert_int_equal(key_set_intern(&set, key, sizeof key), i);
		}
	assert_int_equal(key_set_count(&set), 5000);
}

TEST(strings_keep_their_address_and_their_inner_nuls)
{
	CLEANUP(string_set_fini) struct string_set set = { 0 };
	const string_id first = string_set_intern_bytes(&set, "a\0b", 3);
	const char *text = string_set_text(&set, first);

	for (uint64_t i = 0; i < 20000; i++)
		string_set_intern_bytes(&set, &i, sizeof i);
	assert_int_equal(string_set_intern(&set, ""), 0);
	assert_int_not_equal(string_set_intern(&set, "a"), first);
	assert_int_equal(string_set_intern_bytes(&set, "a\0b", 3), first);
	assert_ptr_equal(string_set_text(&set, first), text);
	assert_memory_equal(text, "a\0b", 4);
}

TEST(varints_and_deltas_come_back)
{
	CLEANUP(buffer_fini) struct buffer buffer = { 0 };
	uint64_t seed = 2;

	for (unsigned i = 0; i < 1000; i++) {
		const uint64_t value = random_next(&seed) >> i % 64, base = random_next(&seed);

		buffer_clear(&buffer);
		buffer_append_varint(&buffer, value);
		buffer_append_delta(&buffer, value, base);

		struct cursor cursor = cursor_over(buffer.bytes, buffer.size);

		assert_int_equal(cursor_varint(&cursor), value);
		assert_int_equal(cursor_delta(&cursor, base), value);
		assert_false(cursor.failed || cursor_left(&cursor));
	}
}

TEST(a_cursor_reads_zero_past_the_end_and_remembers)
{
	struct cursor cursor = cursor_over("\x01\x02\x03", 3);

	cursor.big_endian = true;
	assert_int_equal(cursor_u16(&cursor), 0x0102);
	assert_false(cursor.failed);
	assert_int_equal(cursor_u16(&cursor), 0);
	assert_int_equal(cursor_u8(&cursor), 0);
	assert_true(cursor.failed);
}

TEST(a_time_heap_merges_runs_by_time_and_then_by_number)
{
	enum {
		RUNS = 37,
		RUN_LENGTH = 50
	};
	CLEANUP(vector_fini) time_heap heap = { 0 };
	struct heap_entry last = { 0 };
	size_t given[RUNS] = { 0 };
	uint64_t seed = 1;

	for (size_t run = RUNS; run--;)
		time_heap_add(&heap, random_below(&seed, 20), run);
	while (heap.count) {
		const struct heap_entry first = heap.items[0];

		assert_true(first.time > last.time ||
			    (first.time == last.time && first.run >= last.run));
		last = first;
		if (++given[first.run] < RUN_LENGTH)
			time_heap_advance_first(&heap, first.time + random_below(&seed, 4));
		else
			time_heap_remove_first(&heap);
	}
	for (size_t run = 0; run < RUNS; run++)
		assert_int_equal(given[run], RUN_LENGTH);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(map_agrees_with_an_array_through_sets_and_removals),
		cmocka_unit_test(key_set_numbers_keys_in_order_of_arrival),
		cmocka_unit_test(strings_keep_their_address_and_their_inner_nuls),
		cmocka_unit_test(a_time_heap_merges_runs_by_time_and_then_by_number),
		cmocka_unit_test(varints_and_deltas_come_back),
		cmocka_unit_test(a_cursor_reads_zero_past_the_end_and_remembers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
