#include "record/system/cpu_info.h"
#include "tests/support/unit.h"

TEST(x86_has_a_name_and_a_speed)
{
	const struct cpu_info info = cpu_info_parse("model\t\t: 85\n"
						    "model name\t: Some CPU @ 2.50GHz\n"
						    "cpu MHz\t\t: 2499.998\n");

	assert_string_equal(info.model, "Some CPU @ 2.50GHz");
	assert_int_equal(info.khz, 2499000);
}

TEST(each_kind_of_arm_core_is_named_once)
{
	const struct cpu_info info =
		cpu_info_parse("BogoMIPS\t: 48.00\nCPU implementer\t: 0x41\nCPU part\t: 0xd05\n\n"
			       "CPU implementer\t: 0x41\nCPU part\t: 0xd05\n\n"
			       "CPU implementer\t: 0x41\nCPU part\t: 0xc05\n\n"
			       "CPU implementer\t: 0x51\nCPU part\t: 0xd05\n");

	assert_string_equal(info.model, "Cortex-A55 + Cortex-A5 + core 0xd05 of implementer 0x51");
	assert_int_equal(info.khz, 0);
}

TEST(the_part_number_beats_the_vague_name_of_32_bit_arm)
{
	const struct cpu_info info = cpu_info_parse("model name\t: ARMv7 Processor rev 4 (v7l)\n"
						    "CPU implementer\t: 0x41\nCPU part\t: 0xc07\n"
						    "CPU part\t: 0xc");

	assert_string_equal(info.model, "Cortex-A7");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(x86_has_a_name_and_a_speed),
		cmocka_unit_test(each_kind_of_arm_core_is_named_once),
		cmocka_unit_test(the_part_number_beats_the_vague_name_of_32_bit_arm),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
