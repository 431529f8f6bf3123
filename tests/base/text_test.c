#include "base/number.h"
#include "base/suggest.h"
#include "base/text.h"
#include "tests/support/unit.h"

static void assert_becomes(void (*append)(struct buffer *, const char *), const char *text,
			   const char *expected)
{
	CLEANUP(buffer_fini) struct buffer out = { 0 };

	append(&out, text);
	assert_string_equal(buffer_text(&out), expected);
}

TEST(nothing_printable_can_drive_a_terminal)
{
	assert_becomes(text_append_printable, "größe<int> 名前", "größe<int> 名前");
	assert_becomes(text_append_printable, "a\033[2J\nb", "a\\x1b[2J\\x0ab");
	assert_becomes(text_append_printable, "😀\xf4\x90\x80\x80é\xff",
		       "😀\\xf4\\x90\\x80\\x80é\\xff");
	assert_becomes(text_append_printable, "\xc2\x9b", "\\xc2\\x9b");
	assert_becomes(text_append_printable, "\xc0\xaf \xed\xa0\x80 \xe2\x82",
		       "\\xc0\\xaf \\xed\\xa0\\x80 \\xe2\\x82");
}

TEST(shell_words_are_quoted_only_where_needed)
{
	assert_becomes(text_append_shell_word, "out/cg.data", "out/cg.data");
	assert_becomes(text_append_shell_word, "", "''");
	assert_becomes(text_append_shell_word, "it's $(x)", "'it'\\''s $(x)'");
}

static const char *nearest(const char *typed)
{
	static const char *const words[] = { "duration", "call-graph", "timer", "paused" };
	struct suggestion suggestion = suggestion_for(typed);

	for (size_t i = 0; i < ARRAY_COUNT(words); i++)
		suggestion_offer(&suggestion, words[i]);
	return suggestion.best;
}

TEST(a_slip_gets_the_nearest_word_and_nonsense_gets_none)
{
	assert_string_equal(nearest("duratoin"), "duration");
	assert_string_equal(nearest("callgraph"), "call-graph");
	assert_string_equal(nearest("dur"), "duration");
	assert_null(nearest("xyzzy"));
}

TEST(numbers_are_read_whole_or_refused)
{
	static const char *const bad[] = { "",	  " 1",	  "-1",
					   "1x",  "0x10", "1e3",
					   "nan", "1,5",  "99999999999999999999" };
	struct error error;
	uint64_t value;

	for (size_t i = 0; i < ARRAY_COUNT(bad); i++) {
		assert_false(number_parse(bad[i], 0, UINT64_MAX, &value, &error));
		assert_false(number_parse_size(bad[i], &value, &error));
		assert_false(number_parse_duration(bad[i], &value, &error));
	}
	assert_false(number_parse("11", 1, 10, &value, &error));
	assert_true(number_parse_size("1.5m", &value, &error));
	assert_int_equal(value, 1572864);
	assert_true(number_parse_duration("250ms", &value, &error));
	assert_int_equal(value, 250000000);
}

TEST(numbers_are_shown_as_people_read_them)
{
	assert_string_equal(number_format_count(1234567).text, "1,234,567");
	assert_string_equal(number_format_size(900).text, "900 bytes");
	assert_string_equal(number_format_size(12390).text, "12.1 KB");
	assert_string_equal(number_format_duration(1500000).text, "1.50 ms");
}

static uint64_t parsed(bool (*parse)(const char *, uint64_t *, struct error *), const char *text)
{
	struct error error;
	uint64_t value;

	assert_true(parse(text, &value, &error));
	return value;
}

TEST(each_unit_has_its_scale)
{
	static const char *const two_hours[] = {
		"2h", "120m", "7200s", "7200", "7200000ms", "7200000000us", "7200000000000ns"
	};
	static const char *const two_gigabytes[] = { "2G",	    "2GB",	 "2GiB",
						     "2048M",	    "2048MB",	 "2048MiB",
						     "2097152K",    "2097152KB", "2097152KiB",
						     "2147483648B", "2147483648" };

	for (size_t i = 0; i < ARRAY_COUNT(two_hours); i++)
		assert_int_equal(parsed(number_parse_duration, two_hours[i]),
				 UINT64_C(7200000000000));
	for (size_t i = 0; i < ARRAY_COUNT(two_gigabytes); i++)
		assert_int_equal(parsed(number_parse_size, two_gigabytes[i]), UINT64_C(2) << 30);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nothing_printable_can_drive_a_terminal),
		cmocka_unit_test(shell_words_are_quoted_only_where_needed),
		cmocka_unit_test(a_slip_gets_the_nearest_word_and_nonsense_gets_none),
		cmocka_unit_test(numbers_are_read_whole_or_refused),
		cmocka_unit_test(numbers_are_shown_as_people_read_them),
		cmocka_unit_test(each_unit_has_its_scale),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
