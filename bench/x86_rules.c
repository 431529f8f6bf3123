/*
 * x86_rules FILE: hides an ELF file's tables and symbols from the instruction analysis, and scores
 * its rule for every instruction and return address against .eh_frame. With a second argument, it
 * lists the addresses where they differ.
 */
#include "image/binary.h"
#include "unwind/rules/cfi.h"

#include <inttypes.h>
#include <stdio.h>

struct tally {
	uint64_t sites, same, none, other_register, different;
};

struct scorer {
	const struct arch *arch;
	Dwarf_CFI *table;
	struct string_set expressions;
	struct code segment;
	struct code code; /* the part that is scored */
	bool lists;
	struct tally tallies[2]; /* by is_return */
};

static void score(struct scorer *scorer, uint64_t address, bool is_return)
{
	const struct site site = { address, is_return, THUMB_NO, scorer->segment };
	struct tally *tally = &scorer->tallies[is_return];
	struct rule rule = { 0 };
	struct cfi_row row;

	if (!cfi_find_row(scorer->table, scorer->arch, address - is_return, &scorer->expressions,
			  &row) ||
	    row.rule.flags || row.rule.cfa.kind != RECOVER_SUM)
		return;
	tally->sites++;
	if (!scorer->arch->find_rule(&site, &rule)) {
		tally->none++;
	} else if (!rule.flags && rule.cfa.base != row.rule.cfa.base) {
		tally->other_register++;
	} else if (!rule.flags && memcmp(&rule.cfa, &row.rule.cfa, sizeof rule.cfa) == 0) {
		tally->same++;
	} else {
		tally->different++;
		if (scorer->lists)
			fprintf(stderr, "%" PRIx64 " %s: %d, not %d\n", address,
				is_return ? "return" : "pc", rule.cfa.offset, row.rule.cfa.offset);
	}
}

/* Padding, which never runs, is what follows an instruction that does not continue. */
static void score_code(struct scorer *scorer)
{
	const struct code *code = &scorer->code;
	struct instruction instruction;
	bool is_padding = false;

	for (uint64_t at = code->address; code_contains(code, at); at += instruction.length) {
		if (!scorer->arch->decode(code, at, false, &instruction))
			instruction = (struct instruction){ 1, FLOW_TRAP };
		is_padding &= at % 8 != 0 || code->bytes[at - code->address] == 0x0f ||
			      code->bytes[at - code->address] == 0x66;
		if (!is_padding)
			score(scorer, at, false);
		if (instruction.flow == FLOW_CALL)
			score(scorer, at + instruction.length, true);
		is_padding |= instruction.flow > FLOW_CALL && !instruction.conditional;
	}
}

int main(int argc, char **argv)
{
	struct error error = { .cause = "usage: x86_rules FILE [list]" };
	struct elf_file *file = argc > 1 ? elf_file_open(argv[1], &error) : NULL;
	const struct elf_section *text = file ? elf_file_section(file, ".text") : NULL;

	if (!text || !arch_by_id(file->arch)) {
		error_print(&error);
		return 1;
	}

	const struct cursor bytes = elf_file_section_bytes(file, text);
	struct scorer scorer = { arch_by_id(file->arch),
				 dwarf_getcfi_elf(elf_file_new_handle(file)),
				 .code = { bytes.at, cursor_left(&bytes), text->address },
				 .lists = argc > 2 };

	vector_for_each(segment, &file->segments)
		if (segment->type == PT_LOAD && (segment->flags & PF_X))
			scorer.segment =
				(struct code){ elf_file_at_offset(file, segment->offset).at,
					       (size_t)segment->file_size, segment->address };
	score_code(&scorer);
	puts("| Sites | Count | Same CFA | By another register | No rule | Different |");
	puts("|---|--:|--:|--:|--:|--:|");
	for (size_t i = 0; i < ARRAY_COUNT(scorer.tallies); i++) {
		const struct tally *tally = &scorer.tallies[i];
		const double percent = 100.0 / (double)tally->sites;

		printf("| %s | %" PRIu64 " | %.2f%% | %.2f%% | %.2f%% | %.2f%% |\n",
		       i ? "return addresses" : "instructions", tally->sites,
		       (double)tally->same * percent, (double)tally->other_register * percent,
		       (double)tally->none * percent, (double)tally->different * percent);
	}
	return 0;
}
