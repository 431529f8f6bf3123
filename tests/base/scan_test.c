#include "base/scan.h"
#include "tests/support/unit.h"

static struct scan scan_of(const char *text)
{
	return scan_over(text, strlen(text));
}

static void assert_scan(struct scan scan, const char *expected)
{
	AUTO_FREE char *text = xstrndup(scan.at, scan_length(scan));

	assert_string_equal(text, expected);
}

TEST(words_and_fields_come_off_either_end)
{
	struct scan line = scan_of(" \ta-rather-long-word\tb;c;d  last\t");

	assert_scan(scan_next_word(&line), "a-rather-long-word");
	assert_scan(scan_back_word(&line), "last");
	line = scan_trim(line);
	assert_scan(scan_field(&line, ';'), "b");
	assert_true(scan_back_text(&line, ";d"));
	assert_scan(scan_field(&line, ';'), "c");
	assert_scan(scan_next_word(&line), "");
}

TEST(a_number_beyond_64_bits_is_no_number)
{
	uint64_t value;

	assert_true(scan_is_decimal(scan_of("0018446744073709551615"), &value));
	assert_int_equal(value, UINT64_MAX);
	assert_false(scan_is_decimal(scan_of("18446744073709551616"), &value));
	assert_false(scan_is_decimal(scan_of("100000000000000000000"), &value));
	assert_true(scan_is_hex(scan_of("00FFFFffffFFFFfffe"), &value));
	assert_int_equal(value, UINT64_MAX - 1);
	assert_false(scan_is_hex(scan_of("10000000000000000"), &value));
	assert_false(scan_is_hex(scan_of("1g"), &value));
	assert_false(scan_is_hex(scan_of(""), &value));
}

TEST(a_step_that_does_not_match_moves_nothing)
{
	static const char text[] = "99999999999999999999x 99999999999999999999";
	struct scan line = scan_of(text), before;
	uint64_t value;

	assert_false(scan_decimal(&line, &value));
	assert_false(scan_hex(&line, &value));
	assert_false(scan_hex_word(&line, &value));
	assert_false(scan_number(&line, &value));
	assert_false(scan_back_decimal(&line, &value));
	assert_false(scan_until(&line, "xx", &before));
	assert_scan(line, text);
}

TEST(a_fraction_of_any_length_is_scaled)
{
	static const struct {
		const char *text;
		uint64_t value;
	} cases[] = {
		{ "7", 7000000000 },
		{ "7.5", 7500000000 },
		{ "7.123456", 7123456000 },
		{ "7.123456789", 7123456789 },
		{ "7.1234567899999999999999999999999", 7123456789 },
	};

	for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
		struct scan line = scan_of(cases[i].text);
		uint64_t value;

		assert_true(scan_fixed(&line, 9, &value));
		assert_int_equal(value, cases[i].value);
		assert_true(scan_is_empty(line));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(words_and_fields_come_off_either_end),
		cmocka_unit_test(a_number_beyond_64_bits_is_no_number),
		cmocka_unit_test(a_step_that_does_not_match_moves_nothing),
		cmocka_unit_test(a_fraction_of_any_length_is_scaled),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
