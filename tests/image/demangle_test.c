#include "tests/support/unit.h"

#include "image/symbols/demangle.h"

static void expect(const char *symbol, enum name_style style, const char *expected)
{
	CLEANUP(buffer_fini) struct buffer out = { 0 };

	demangle_append(&out, symbol, style);
	assert_string_equal(buffer_text(&out), expected);
}

TEST(cplusplus_has_a_full_and_a_short_name)
{
	static const char *const cases[][3] = {
		{ "_ZN3app5parseEPKci", "app::parse(char const*, int)", "app::parse" },
		{ "_Z3maxIiET_S0_S0_", "int max<int>(int, int)", "max" },
		{ "_ZNKSt6vectorIiSaIiEE4sizeEv",
		  "std::vector<int, std::allocator<int> >::size() const", "std::vector::size" },
		{ "_ZN12_GLOBAL__N_14workEv", "(anonymous namespace)::work()",
		  "(anonymous namespace)::work" },
		{ "_ZNK3KeyltERKS_", "Key::operator<(Key const&) const", "Key::operator<" },
		{ "_ZlsIiEvR1ST_", "void operator<< <int>(S&, int)", "operator<<" },
		{ "_ZN1PIiEptEv", "P<int>::operator->()", "P::operator->" },
		{ "_ZZ4mainENKUliE_clEi", "main::{lambda(int)#1}::operator()(int) const",
		  "main::{lambda#1}::operator()" },
		{ "_Znwm@plt", "operator new(unsigned long)@plt", "operator new@plt" },
		{ "_Z4workv.cold", "work() [clone .cold]", "work" },
	};

	for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
		expect(cases[i][0], NAME_RAW, cases[i][0]);
		expect(cases[i][0], NAME_FULL, cases[i][1]);
		expect(cases[i][0], NAME_SHORT, cases[i][2]);
	}
}

TEST(text_that_is_already_demangled_is_shortened_too)
{
	expect("int ns::max<std::pair<int, int> >(int, int)", NAME_SHORT, "ns::max");
	expect("unsigned long const* count<int>(int)", NAME_SHORT, "count");
	expect("bool std::operator< <char>(S<char> const&)", NAME_SHORT, "std::operator<");
	expect("S<char>& std::operator>><char>(S<char>&)", NAME_SHORT, "std::operator>>");
	expect("Key::operator bool<int>() const", NAME_SHORT, "Key::operator bool");
	expect("Key::operator<(Key const&) const", NAME_SHORT, "Key::operator<");
	expect("Key::operator()(int) const", NAME_SHORT, "Key::operator()");
	expect("operator new(unsigned long)", NAME_SHORT, "operator new");
}

TEST(both_rust_schemes_lose_their_hashes)
{
	expect("_ZN4core3fmt5write17h0123456789abcdefE", NAME_FULL, "core::fmt::write");
	expect("_ZN4core3fmt5write17h0123456789abcdefE.llvm.123", NAME_FULL, "core::fmt::write");
	expect("_RNvCs1234_7mycrate3foo", NAME_FULL, "mycrate::foo");
	expect("_RINvCs1234_7mycrate3foomEB2_", NAME_FULL, "mycrate::foo::<u32>");
	expect("_RINvCs1234_7mycrate3foomEB2_", NAME_SHORT, "mycrate::foo");
	expect("<alloc::vec::Vec<T> as core::ops::Drop>::drop", NAME_SHORT,
	       "<alloc::vec::Vec as core::ops::Drop>::drop");
}

TEST(d_has_a_full_and_a_short_name)
{
	static const char *const cases[][3] = {
		{ "_D3app5outerFlZm", "app.outer(long)", "app.outer" },
		{ "_D3app__T4leafTlZQiFNbNiNflZm", "app.leaf!(long).leaf(long)", "app.leaf.leaf" },
		{ "_D3app4Node4sizeMxFZm", "app.Node.size() const", "app.Node.size" },
		{ "_D3app4joinFAyaQdZv", "app.join(immutable(char)[], immutable(char)[])",
		  "app.join" },
		{ "_D3app5outerFlZm.part.0", "app.outer(long) [clone .part.0]", "app.outer" },
		{ "_Dmain", "D main", "D main" },
	};

	for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
		expect(cases[i][0], NAME_RAW, cases[i][0]);
		expect(cases[i][0], NAME_FULL, cases[i][1]);
		expect(cases[i][0], NAME_SHORT, cases[i][2]);
	}
	expect("_ZNK3KeyntEv", NAME_SHORT, "Key::operator!");
	expect("Key::operator!() const", NAME_SHORT, "Key::operator!");
}

TEST(a_d_symbol_that_doubles_at_each_step_is_left_mangled)
{
	CLEANUP(buffer_fini) struct buffer symbol = { 0 };

	/* Each parameter is a map from the one before to the one before. */
	expect("_D1fFHiiHQeQgHQgQiZv", NAME_FULL,
	       "f(int[int], int[int][int[int]], int[int][int[int]][int[int][int[int]]])");
	buffer_append_text(&symbol, "_D1fFHiiHQeQg");
	for (int step = 0; step < 60; step++)
		buffer_append_text(&symbol, "HQgQi");
	buffer_append_text(&symbol, "Zv");
	expect(buffer_text(&symbol), NAME_FULL, buffer_text(&symbol));
}

TEST(ocaml_has_its_modules_and_operators)
{
	expect("camlWork.hashing_275", NAME_FULL, "Work.hashing_275");
	expect("camlStdlib__List.map_334", NAME_SHORT, "Stdlib.List.map_334");
	expect("camlStdlib__List__map_334", NAME_FULL, "Stdlib.List.map_334");
	expect("camlWork.two__words_7", NAME_FULL, "Work.two__words_7");
	expect("camlStdlib.$40_196", NAME_FULL, "Stdlib.@_196");
	expect("camlWork.$00$0a$4", NAME_FULL, "Work.$00$0a$4");
}

TEST(other_names_stay_as_they_are)
{
	static const char *const names[] = {
		"main",
		"i",
		"_Zjunk",
		"",
		"sort.(*Slice).Less",
		"a<b",
		"JS:*work (native)",
		"_DYNAMIC",
		"_D",
		"caml",
		"caml_c_call",
		"caml_system__code_begin",
		"camlInit",
	};

	for (size_t i = 0; i < ARRAY_COUNT(names); i++) {
		expect(names[i], NAME_FULL, names[i]);
		expect(names[i], NAME_SHORT, names[i]);
	}
}

TEST(a_symbol_that_doubles_at_each_step_is_left_mangled)
{
	CLEANUP(buffer_fini) struct buffer symbol = { 0 };

	buffer_append_text(&symbol, "_Z1f1PIiiE");
	for (const char *step = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *step; step++)
		buffer_printf(&symbol, "S_IS%c_S%c_E", *step, *step);
	expect(buffer_text(&symbol), NAME_FULL, buffer_text(&symbol));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cplusplus_has_a_full_and_a_short_name),
		cmocka_unit_test(text_that_is_already_demangled_is_shortened_too),
		cmocka_unit_test(both_rust_schemes_lose_their_hashes),
		cmocka_unit_test(d_has_a_full_and_a_short_name),
		cmocka_unit_test(a_d_symbol_that_doubles_at_each_step_is_left_mangled),
		cmocka_unit_test(ocaml_has_its_modules_and_operators),
		cmocka_unit_test(other_names_stay_as_they_are),
		cmocka_unit_test(a_symbol_that_doubles_at_each_step_is_left_mangled),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
