#include "runtime/v8/builtins.h"

#include "base/text.h"
#include "image/elf/tables.h"

#include <stdio.h>

#define FIRST_NAME "DeoptimizationEntry_Eager"

enum {
	METADATA_SIZE = 24, /* a BuiltinMetadata starts with the address of its name */
	LEAST_COUNT = 1000,
	COUNT_LIMIT = 8192,
	LOOK_LIMIT = 64 * 1024 * 1024, /* bounds the work that a hostile file can cause */
	CODE_ALIGNMENT = 32,
	PADDING_LIMIT = 64,
	PADDING_BYTE = 0xcc, /* at least one follows each builtin, on every architecture */
};

struct extent {
	uint32_t offset, size;
};

typedef VECTOR(struct extent) extent_list;
typedef VECTOR(uint64_t) address_list;

/* The first that a builtin's name starts with decides. */
static const struct {
	const char *prefix;
	enum v8_builtin_kind kind;
} builtin_kinds[] = {
	{ "InterpreterEntryTrampoline", V8_INTERPRETER },
	{ "DeoptimizationEntry", V8_DEOPTIMIZER },
	{ "JSEntryTrampoline", V8_GLUE },
	{ "JSConstructEntryTrampoline", V8_GLUE },
	{ "JSEntry", V8_ENTRY },
	{ "JSConstructEntry", V8_ENTRY },
	{ "JSRunMicrotasksEntry", V8_ENTRY },
	{ "CallFunction_", V8_CALLER },
	{ "BaselineOutOfLinePrologue", V8_PROLOGUE },
	{ "CallSite", V8_BUILTIN },
	{ "Adaptor", V8_GLUE },
	{ "Baseline", V8_GLUE },
	{ "CEntry", V8_GLUE },
	{ "Call", V8_GLUE },
	{ "Construct", V8_GLUE },
	{ "DirectCEntry", V8_GLUE },
	{ "Interpreter", V8_GLUE },
	{ "JSBuiltinsConstructStub", V8_GLUE },
	{ "JSConstructStub", V8_GLUE },
	{ "ResumeGeneratorTrampoline", V8_GLUE },
	{ "RunMicrotasksTrampoline", V8_GLUE },
};

static enum v8_builtin_kind classify_builtin(const char *name)
{
	for (size_t i = 0; i < ARRAY_COUNT(builtin_kinds); i++)
		if (text_starts_with(name, builtin_kinds[i].prefix))
			return builtin_kinds[i].kind;
	return text_ends_with(name, "Handler") ? V8_GLUE : V8_BUILTIN;
}

void v8_builtins_add(struct v8_builtins *builtins, const char *name, uint64_t offset, uint64_t size)
{
	struct v8_builtin builtin = { .offset = offset, .kind = classify_builtin(name) };

	if (builtins->list.count == COUNT_LIMIT)
		return;
	snprintf(builtin.name, sizeof builtin.name, "%s", name);
	vector_push(&builtins->list, builtin);
	builtins->end = MAX(builtins->end, offset + size + 1);
}

static void find_relocated_names(const struct elf_file *file, uint64_t first, address_list *names)
{
	const struct elf_section *section = elf_file_section(file, ".rela.dyn");
	struct cursor entries = elf_file_section_bytes(file, section);
	struct elf_relocation relocation;
	uint64_t next = 0;

	while (section && elf_relocation_next(file, section, &entries, &relocation)) {
		if (names->count ? relocation.offset == next : relocation.addend == first) {
			vector_push(names, relocation.addend);
			next = relocation.offset + METADATA_SIZE;
		}
	}
}

static void find_stored_names(const struct elf_file *file, uint64_t first, address_list *names)
{
	const uint64_t stored = htole64(first);
	const uint8_t *table = memmem(file->bytes, file->size, &stored, sizeof stored);
	struct cursor entries =
		elf_file_at_offset(file, table ? (size_t)(table - file->bytes) : file->size);

	while (cursor_left(&entries) && names->count < COUNT_LIMIT) {
		vector_push(names, cursor_u64(&entries));
		cursor_skip(&entries, METADATA_SIZE - sizeof stored);
	}
}

/* It may run on past the end of the table. */
static void find_names(const struct elf_file *file, const struct elf_section *constants,
		       address_list *names)
{
	const struct cursor bytes = elf_file_section_bytes(file, constants);
	const uint8_t *found = memmem(bytes.at, cursor_left(&bytes), FIRST_NAME, sizeof FIRST_NAME);

	if (!found)
		return;

	const uint64_t first = constants->address + (size_t)(found - bytes.at);

	find_relocated_names(file, first, names);
	if (!names->count)
		find_stored_names(file, first, names);
}

/* As many entries as describe code that lies end to end from offset 0. */
static void read_extents(struct cursor entries, unsigned entry_size, extent_list *extents)
{
	extents->count = 0;
	for (uint64_t end = 0; extents->count < COUNT_LIMIT;) {
		struct cursor entry = cursor_take(&entries, entry_size);
		const uint32_t offset = cursor_u32(&entry), size = cursor_u32(&entry);

		if (!size || offset % CODE_ALIGNMENT ||
		    (end ? offset - end - 1 >= PADDING_LIMIT : offset))
			return;
		vector_push(extents, (struct extent){ offset, size });
		end = (uint64_t)offset + size;
	}
}

static bool find_extents(struct cursor constants, unsigned entry_size, extent_list *extents)
{
	for (; cursor_left(&constants) && extents->count < LEAST_COUNT;
	     cursor_skip(&constants, sizeof(uint32_t)))
		read_extents(constants, entry_size, extents);
	return extents->count >= LEAST_COUNT;
}

/* A cursor at the first place that has padding just where the extents end, or an empty one. */
static struct cursor find_code(struct cursor text, const extent_list *extents)
{
	size_t matched = 0;

	for (size_t looks = 0; looks < LOOK_LIMIT; looks++) {
		const uint64_t end =
			(uint64_t)extents->items[matched].offset + extents->items[matched].size;

		if (end >= cursor_left(&text))
			break;
		matched = text.at[end] == PADDING_BYTE ? matched + 1 : 0;
		if (matched == extents->count)
			return text;
		if (!matched)
			cursor_skip(&text, CODE_ALIGNMENT);
	}
	return cursor_over(NULL, 0);
}

void v8_builtins_search(struct v8_builtins *builtins, const struct elf_file *file,
			unsigned entry_size)
{
	const struct elf_section *constants = elf_file_section(file, ".rodata");
	struct cursor code = elf_file_section_bytes(file, elf_file_section(file, ".text"));
	CLEANUP(vector_fini) address_list names = { 0 };
	CLEANUP(vector_fini) extent_list extents = { 0 };

	if (constants && cursor_left(&code))
		find_names(file, constants, &names);
	if (!names.count ||
	    !find_extents(elf_file_section_bytes(file, constants), entry_size, &extents) ||
	    names.count < extents.count)
		return;
	cursor_skip(&code, -(size_t)(code.at - file->bytes) % CODE_ALIGNMENT);
	code = find_code(code, &extents);
	for (size_t i = 0; cursor_left(&code) && i < extents.count; i++) {
		struct cursor name = elf_file_at_address(file, names.items[i]);

		v8_builtins_add(builtins, cursor_string(&name),
				(size_t)(code.at - file->bytes) + extents.items[i].offset,
				extents.items[i].size);
	}
}
