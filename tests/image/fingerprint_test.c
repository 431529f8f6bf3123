/* Recordings store fingerprints, so their values must never change. */
#include "image/elf/fingerprint.h"
#include "tests/support/unit.h"

struct tiny_program {
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	uint8_t code[3];
};

static struct elf_file *tiny_program_new(uint8_t last_byte)
{
	const struct tiny_program program = {
		.header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
					 ELFDATA2LSB, EV_CURRENT },
			    .e_type = ET_EXEC,
			    .e_machine = EM_X86_64,
			    .e_phoff = offsetof(struct tiny_program, segment),
			    .e_phentsize = sizeof program.segment,
			    .e_phnum = 1 },
		.segment = { .p_type = PT_LOAD,
			     .p_flags = PF_R | PF_X,
			     .p_offset = offsetof(struct tiny_program, code),
			     .p_vaddr = 0x401000,
			     .p_filesz = sizeof program.code },
		.code = { 0x31, 0xc0, last_byte },
	};
	struct error ignored;

	return elf_file_adopt(xmemdup(&program, sizeof program), sizeof program, "tiny", &ignored);
}

TEST(a_fingerprint_has_the_value_that_the_format_describes)
{
	CLEANUP(elf_file_freep) struct elf_file *file = tiny_program_new(0xc3);
	CLEANUP(elf_file_freep) struct elf_file *other = tiny_program_new(0xcb);
	const struct fingerprint fingerprint = fingerprint_of(file);

	assert_int_equal(fingerprint.code, 0xd5e027c013288d6u);
	assert_true(fingerprint_matches(&fingerprint, file));
	assert_false(fingerprint_matches(&fingerprint, other));
}

TEST(an_image_with_two_fingerprints_matches_neither_file)
{
	CLEANUP(elf_file_freep) struct elf_file *file = tiny_program_new(0xc3);
	CLEANUP(elf_file_freep) struct elf_file *other = tiny_program_new(0xcb);
	CLEANUP(catalog_fini) struct catalog catalog;
	struct fingerprint known;

	catalog_init(&catalog);

	const image_id image =
		catalog_intern_image(&catalog, &(struct image){ .kind = IMAGE_FILE });

	catalog_add_fingerprint(&catalog, image, fingerprint_of(file));
	catalog_add_fingerprint(&catalog, image, fingerprint_of(file));
	known = catalog_fingerprint(&catalog, image);
	assert_true(fingerprint_matches(&known, file));
	catalog_add_fingerprint(&catalog, image, fingerprint_of(other));
	known = catalog_fingerprint(&catalog, image);
	assert_false(fingerprint_matches(&known, file));
	assert_false(fingerprint_matches(&known, other));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_fingerprint_has_the_value_that_the_format_describes),
		cmocka_unit_test(an_image_with_two_fingerprints_matches_neither_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
