#include "tests/support/unit.h"

#include "base/text.h"
#include "report/format/name.h"

#define PUSH "void std::vector<Item, std::allocator<Item> >::emplace_back<int&>(int&)"

static const struct example {
	const char *name;
	size_t width;
	const char *fitted;
} examples[] = {
	{ PUSH, 80, PUSH },
	{ PUSH, 40, "std::vector::emplace_back" },
	{ PUSH, 24, "..::vector::emplace_back" },
	{ PUSH, 16, "..::emplace_back" },
	{ PUSH, 12, "emplace_back" },
	{ PUSH, 8, "emplac.." },
	{ "geometry::Point::operator<(geometry::Point const&) const", 14, "..::operator<" },
	{ "<shop::Cart as core::iter::Iterator>::next", 20, "..::next" },
	{ "github.com/shop/cart.(*Cart).Total", 24, "../cart.(*Cart).Total" },
	{ "java.util.concurrent.Queue.poll", 14, "...Queue.poll" },
	{ "parse_a_long_line.part.0", 12, "parse_a_lo.." },
	{ "libcrypto.so.3+0x1f00", 12, "libcrypto..." },
	{ "größenänderung", 6, "größ.." },
};

TEST(a_name_loses_its_arguments_then_its_scopes_then_its_end)
{
	for (size_t i = 0; i < ARRAY_COUNT(examples); i++) {
		CLEANUP(buffer_fini) struct buffer text = { 0 };

		name_append_fitted(&text, examples[i].name, examples[i].width);
		assert_string_equal(buffer_text(&text), examples[i].fitted);
	}
}

TEST(a_name_never_passes_its_width)
{
	for (size_t i = 0; i < ARRAY_COUNT(examples); i++)
		for (size_t width = 0; width < 80; width++) {
			CLEANUP(buffer_fini) struct buffer text = { 0 };

			name_append_fitted(&text, examples[i].name, width);
			assert_in_range(text_count_characters(buffer_text(&text)), !!width, width);
		}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_name_loses_its_arguments_then_its_scopes_then_its_end),
		cmocka_unit_test(a_name_never_passes_its_width),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
