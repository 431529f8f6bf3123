/*
 * compare_rows FILE: at both ends of every row of .eh_frame, compares our own reader with libdw.
 * Prints how many rows there are, how many of them it read, and how many differ.
 */
#include "unwind/rules/plain_row.h"

#include <inttypes.h>
#include <stdio.h>

static bool agrees(const struct cfi_row *ours, const struct cfi_row *theirs)
{
	return ours->end == theirs->end &&
	       memcmp(&ours->rule, &theirs->rule, sizeof ours->rule) == 0;
}

int main(int argc, char **argv)
{
	struct error error = { .cause = "usage: compare_rows FILE" };
	CLEANUP(elf_file_freep)
	struct elf_file *file = argc == 2 ? elf_file_open(argv[1], &error) : NULL;
	CLEANUP(string_set_fini) struct string_set expressions = { 0 };
	unsigned rows = 0, read = 0, different = 0;

	if (!file || !arch_by_id(file->arch)) {
		error_print(&error);
		return 1;
	}

	const struct arch *arch = arch_by_id(file->arch);
	const struct eh_frame table = eh_frame_of(file);
	Elf *elf = elf_file_new_handle(file);
	Dwarf_CFI *oracle = dwarf_getcfi_elf(elf);
	struct cursor rest = table.bytes;
	struct cfi_row ours, theirs;

	for (struct eh_entry entry; eh_frame_next(&table, &rest, &entry);) {
		for (uint64_t at = entry.start; at < entry.end; rows++) {
			const bool has_row = cfi_find_row(oracle, arch, at, &expressions, &theirs);

			if (plain_row_find(&table, arch, at, &ours)) {
				read++;
				if (!has_row || !agrees(&ours, &theirs) ||
				    !plain_row_find(&table, arch, MIN(theirs.end, entry.end) - 1,
						    &ours) ||
				    !agrees(&ours, &theirs)) {
					different++;
					fprintf(stderr, "they differ at 0x%" PRIx64 "\n", at);
				}
			}
			at = has_row ? theirs.end : entry.end;
		}
	}
	dwarf_cfi_end(oracle);
	elf_end(elf);
	printf("%u %u %u\n", rows, read, different);
	return 0;
}
