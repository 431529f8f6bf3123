/*
 * usage: arm_rules [-v] FILE [DEBUG-FILE]
 *
 * Asks for a rule at every instruction and every return address of an ARM or arm64 file, as if it
 * had no symbols and no DWARF, and compares each with the compiler's own call frame information.
 * Prints one Markdown row for each of the two; -v also lists every difference.
 */
#include "arch/arm/isa.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/vector.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <stdio.h>

enum verdict {
	SAME,
	OTHER_BASE, /* one rule is on sp and the other on the frame register */
	CUT,
	DIFFERENT,
	VERDICT_COUNT,
};

struct tally {
	uint64_t verdicts[VERDICT_COUNT];
	uint64_t nanoseconds;
};

/* A mapping symbol: code of one kind, or data, from here to the next. */
struct mark {
	uint64_t address;
	char kind;
};

struct survey {
	const struct arch *arch;
	struct site site;
	struct code segments[8];
	Dwarf_CFI *tables[2];
	VECTOR(struct mark) marks;
	struct tally instructions, calls;
	void *notes;
	bool verbose;
};

static Elf *open_elf(const char *path)
{
	Elf *elf = elf_begin(open(path, O_RDONLY), ELF_C_READ_MMAP, NULL);

	if (!elf || elf_kind(elf) != ELF_K_ELF) {
		fprintf(stderr, "arm_rules: %s is no ELF file\n", path);
		exit(1);
	}
	return elf;
}

static void read_segments(struct survey *survey, Elf *elf)
{
	const uint8_t *bytes = (const uint8_t *)elf_rawfile(elf, NULL);
	struct site *site = &survey->site;
	GElf_Phdr header;

	site->segments = survey->segments;
	for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
		const struct code code = { bytes + header.p_offset, (size_t)header.p_filesz,
					   header.p_vaddr };

		if (header.p_type == PT_ARM_EXIDX)
			site->exidx = code;
		if (header.p_type == PT_LOAD && header.p_flags & PF_X)
			site->code = code;
		if (header.p_type == PT_LOAD && site->segment_count < ARRAY_COUNT(survey->segments))
			survey->segments[site->segment_count++] = code;
	}
}

static int compare_marks(const void *left, const void *right)
{
	return COMPARE(((const struct mark *)left)->address, ((const struct mark *)right)->address);
}

static void read_marks(struct survey *survey, Elf *elf)
{
	GElf_Shdr header;
	GElf_Sym symbol;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_SYMTAB)
			continue;
		for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++) {
			const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);

			if (name && name[0] == '$')
				vector_push(&survey->marks,
					    (struct mark){ symbol.st_value, name[1] });
		}
	}
	vector_sort(&survey->marks, compare_marks);
}

/* Only the two plain forms: in the register itself, or saved at an offset from the CFA. */
static struct recovery table_recovery(Dwarf_Frame *frame, unsigned number)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, (int)number, room, &ops, &count) || !count)
		return recover_sum(number, 0);
	if (ops[0].atom != DW_OP_call_frame_cfa || count > 2)
		return recover_nothing();
	return recover_load(RULE_CFA, count == 2 ? (int32_t)ops[1].number : 0);
}

static bool table_rule(const struct survey *survey, uint64_t address, unsigned fp,
		       struct rule *rule)
{
	AUTO_FREE Dwarf_Frame *frame = NULL;
	Dwarf_Op *ops;
	size_t count;

	for (size_t i = 0; !frame && i < ARRAY_COUNT(survey->tables); i++)
		dwarf_cfi_addrframe(survey->tables[i], address, &frame);
	if (!frame || dwarf_frame_cfa(frame, &ops, &count) || count != 1 ||
	    ops[0].atom != DW_OP_bregx)
		return false;
	*rule = (struct rule){ .cfa = recover_sum((unsigned)ops[0].number, (int32_t)ops[0].number2),
			       .pc = table_recovery(frame, survey->arch->link) };
	rule_save(rule, fp, table_recovery(frame, fp));
	/* A call with the return address still in lr is assembly with no description. */
	return rule->pc.kind == RECOVER_LOAD ||
	       (rule->pc.kind == RECOVER_SUM && !survey->site.is_return);
}

static struct recovery saved_in(const struct rule *rule, unsigned number)
{
	for (unsigned i = 0; i < rule->saved_count; i++)
		if (rule->saved[i].target == number)
			return rule->saved[i];
	return recover_sum(number, 0);
}

/* Around its save and its restore, a register is both in itself and on the stack. */
static bool agree(struct recovery table, struct recovery ours, bool is_return)
{
	if (table.kind == ours.kind)
		return table.base == ours.base && table.offset == ours.offset;
	return !is_return && ours.kind != RECOVER_NOTHING;
}

static enum verdict judge(const struct rule *table, const struct rule *ours, bool is_return)
{
	if (ours->flags & RULE_ROOT)
		return DIFFERENT;
	if (ours->cfa.base != table->cfa.base)
		return ours->pc.kind == table->pc.kind || !is_return ? OTHER_BASE : DIFFERENT;
	return agree(table->cfa, ours->cfa, true) && agree(table->pc, ours->pc, is_return) &&
			       agree(table->saved[0], saved_in(ours, table->saved[0].target),
				     is_return)
		       ? SAME
		       : DIFFERENT;
}

static void survey_site(struct survey *survey, uint64_t address, bool thumb, bool is_return)
{
	struct tally *tally = is_return ? &survey->calls : &survey->instructions;
	struct site *site = &survey->site;
	struct rule table, ours = { 0 };

	site->address = address;
	site->is_return = is_return;
	site->thumb = !is_return ? THUMB_UNKNOWN : thumb ? THUMB_YES : THUMB_NO;
	if (!table_rule(survey, address - is_return, thumb ? ARM_R7 : survey->arch->fp, &table) ||
	    survey->arch->signal_rule(site, &ours))
		return;

	const uint64_t start = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
	const bool found = survey->arch->find_rule(site, &ours);
	const bool is_right_state = !!(ours.flags & RULE_THUMB) == thumb;
	const enum verdict verdict = !found	      ? CUT
				     : is_right_state ? judge(&table, &ours, is_return)
						      : DIFFERENT;

	tally->nanoseconds += clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start;
	tally->verdicts[verdict]++;
	if (survey->verbose && verdict >= CUT)
		printf("%" PRIx64 " %s %s%s: table r%u%+d, pc %+d; ours r%u%+d, pc %+d\n", address,
		       is_return ? "return" : "pc", verdict == CUT ? "cut" : "different",
		       is_right_state ? "" : " state", table.cfa.base, table.cfa.offset,
		       table.pc.offset, ours.cfa.base, ours.cfa.offset, ours.pc.offset);
}

/* Padding never runs, and its table row is just that of whatever came before. */
static bool is_padding(const struct code *code, uint64_t address, bool thumb)
{
	const uint32_t word = code_u32(code, address);

	return thumb ? (uint16_t)word == 0xbf00 || (uint16_t)word == 0x46c0 || word == 0x8000f3af
		     : word == 0xe320f000 || word == 0xd503201f;
}

static void survey_range(struct survey *survey, uint64_t start, uint64_t end, bool thumb)
{
	const struct code *code = &survey->site.code;
	struct instruction instruction;

	for (uint64_t at = start; at < end && survey->arch->decode(code, at, thumb, &instruction);
	     at += instruction.length) {
		if (!is_padding(code, at, thumb) && instruction.flow != FLOW_TRAP)
			survey_site(survey, at, thumb, false);
		if (instruction.flow == FLOW_CALL)
			survey_site(survey, at + instruction.length, thumb, true);
	}
}

static void print_tally(const char *path, const char *kind, const struct tally *tally)
{
	uint64_t total = 0;

	for (size_t i = 0; i < VERDICT_COUNT; i++)
		total += tally->verdicts[i];
	printf("| %s | %s | %" PRIu64, text_base_name(path), kind, total);
	for (size_t i = 0; i < VERDICT_COUNT; i++)
		printf(" | %" PRIu64, tally->verdicts[i]);
	printf(" | %.1f |\n", (double)tally->nanoseconds / NS_PER_US / (double)MAX(total, 1));
}

int main(int argc, char **argv)
{
	static struct survey survey;
	GElf_Ehdr header;

	survey.verbose = argc > 1 && text_equal(argv[1], "-v");
	if (argc < 2 + survey.verbose) {
		fputs("usage: arm_rules [-v] FILE [DEBUG-FILE]\n", stderr);
		return 2;
	}
	elf_version(EV_CURRENT);

	const char *path = argv[1 + survey.verbose];
	Elf *elf = open_elf(path), *debug = open_elf(argv[argc - 1]);

	if (!gelf_getehdr(elf, &header) ||
	    (header.e_machine != EM_ARM && header.e_machine != EM_AARCH64)) {
		fprintf(stderr, "arm_rules: %s is not for ARM\n", path);
		return 1;
	}
	survey.arch = arch_by_elf_machine(header.e_machine);
	survey.site.notes = &survey.notes;
	survey.site.entry = header.e_entry;
	survey.tables[0] = dwarf_getcfi(dwarf_begin_elf(debug, DWARF_C_READ, NULL));
	survey.tables[1] = dwarf_getcfi_elf(elf);
	read_segments(&survey, elf);
	read_marks(&survey, debug);
	for (size_t i = 0; i < survey.marks.count; i++) {
		const struct mark *mark = &survey.marks.items[i];

		if (mark->kind != 'd')
			survey_range(&survey, mark->address,
				     i + 1 < survey.marks.count ? mark[1].address : UINT64_MAX,
				     mark->kind == 't');
	}
	print_tally(path, "instructions", &survey.instructions);
	print_tally(path, "return addresses", &survey.calls);
	return 0;
}
