#include "runtime/lua/lua.h"

#include "arch/arch.h"
#include "base/text.h"
#include "image/elf/tables.h"
#include "image/symbols/uses.h"
#include "runtime/lua/frames.h"
#include "runtime/lua/layout.h"

#include <stdio.h>

#define LOOP_NAME "luaV_execute"

enum {
	LEAST_LOOP_SIZE = 1024,
	LEAST_LOOP_SIZE_5_4 = 4096, /* which is more than its helper that has the message */
	FIRST_READ_5_4_RELEASE = 3, /* lua_State has been the same since */
};

struct version {
	unsigned minor;
	int release; /* or -1 */
};

/* Only the interpreter's loop raises these: the first from 5.4 on, and the second until then. */
static const char *const loop_messages[] = { "'for' step is zero",
					     "'for' initial value must be a number" };

/* lua, lua5.4, liblua.so.5.1, liblua-5.3.so, liblua5.4-c++.so.0, luajit and so on. */
static bool owns_file(const char *base_name)
{
	const char *rest = base_name + (text_starts_with(base_name, "lib") ? strlen("lib") : 0);

	if (!text_starts_with(rest, "lua"))
		return false;
	rest += strlen(text_starts_with(rest, "luajit") ? "luajit" : "lua");
	rest += strspn(rest, "0123456789.-");
	rest += text_starts_with(rest, "c++.") ? strlen("c++.") : 0;
	return !*rest || text_equal(rest, "so") || text_starts_with(rest, "so.");
}

static bool owns_function(const char *symbol)
{
	/* The static functions between a call into Lua and its loop. */
	static const char *const helpers[] = { "f_call", "ccall",  "precallC",
					       "resume", "unroll", "auxresume" };
	const size_t length = strcspn(symbol, ".");

	if (text_starts_with(symbol, "lua"))
		return symbol[3] == '_' ||
		       (symbol[3] >= 'A' && symbol[3] <= 'Z' && symbol[4] == '_');
	for (size_t i = 0; i < ARRAY_COUNT(helpers); i++)
		if (length == strlen(helpers[i]) && text_starts_with(symbol, helpers[i]))
			return true;
	return false;
}

static const uint8_t *find_bytes(struct cursor bytes, const char *text, size_t size)
{
	return cursor_left(&bytes) ? memmem(bytes.at, cursor_left(&bytes), text, size) : NULL;
}

/* Lua compares strings with strcoll, which spares most dynamic programs the search. */
static bool may_hold_lua(const struct elf_file *file)
{
	const struct cursor names = elf_file_section_bytes(file, elf_file_section(file, ".dynstr"));

	return !find_bytes(names, "libc.so", strlen("libc.so")) ||
	       find_bytes(names, "strcoll", sizeof "strcoll");
}

/* The ELF address of a string constant, or 0. Without sections, any segment may have it. */
static uint64_t find_constant(const struct elf_file *file, const char *text, size_t size)
{
	const struct elf_section *section = elf_file_section(file, ".rodata");
	const uint8_t *found = find_bytes(section ? elf_file_section_bytes(file, section)
						  : elf_file_at_offset(file, 0),
					  text, size);
	uint64_t address;

	return found && elf_file_offset_to_address(file, (uint64_t)(found - file->bytes), &address)
		       ? address
		       : 0;
}

/* From lua_ident, or else from the value of _VERSION. */
static bool find_version(const struct elf_file *file, struct version *version)
{
	static const char ident[] = ": Lua 5.";
	char text[] = "Lua 5.0";
	const uint64_t address = find_constant(file, ident, strlen(ident));
	struct cursor digits = elf_file_at_address(file, address + strlen(ident));

	version->minor = (unsigned)cursor_u8(&digits) - '0';
	if (address && version->minor <= 9 && cursor_u8(&digits) == '.') {
		version->release = cursor_u8(&digits) - '0';
		if ((unsigned)cursor_u8(&digits) - '0' <= 9)
			version->release = -1;
		return true;
	}
	version->release = -1;
	for (version->minor = 9; version->minor; version->minor--) {
		text[strlen("Lua 5.")] = (char)('0' + version->minor);
		if (find_constant(file, text, sizeof text))
			return true;
	}
	return false;
}

static void set_span(const struct elf_file *file, uint64_t address, uint64_t size,
		     struct code_span *span)
{
	if (elf_file_address_to_offset(file, address, &span->offset))
		span->size = size;
}

static void find_loop(const struct elf_file *file, uint64_t message, struct runtime_build *build,
		      struct lua_layout *layout)
{
	const struct elf_symbol_table table =
		elf_symbol_table_of(file, elf_file_section(file, ".symtab"));
	struct function_bounds loop = { 0 };
	size_t parts = 1;

	for (size_t i = 0; i < table.count; i++) {
		const struct elf_symbol symbol = elf_symbol_at(&table, i);
		const uint64_t start = arch_code_address(arch_traits(file->arch), symbol.address);

		if (!symbol.is_defined || symbol.type != STT_FUNC)
			continue;
		if (text_equal(symbol.name, LOOP_NAME))
			loop = (struct function_bounds){ .start = start,
							 .end = start + symbol.size };
		else if (text_equal(symbol.name, LOOP_NAME ".cold") && parts < RUNTIME_LOOP_LIMIT)
			set_span(file, start, symbol.size, &build->loops[parts++]);
	}
	if (!loop.end)
		loop = uses_find_function(
			file, message, layout->minor == 4 ? LEAST_LOOP_SIZE_5_4 : LEAST_LOOP_SIZE);
	if (!loop.end)
		return;
	set_span(file, loop.start, loop.end - loop.start, &build->loops[0]);
	layout->loop = (struct lua_span){ loop.start, loop.end - loop.start };

	const struct code segment = elf_file_code_at(file, loop.start);

	layout->text = (struct lua_span){ segment.address, segment.size };
}

static const char *find_obstacle(const struct elf_file *file, struct version version)
{
	if (!lua_layout_is_known(version.minor) ||
	    (version.minor == 4 && (unsigned)version.release < FIRST_READ_5_4_RELEASE))
		return "its version is not known";
	return file->big_endian || file->arch == ARCH_UNKNOWN ? "its architecture is not known"
							      : NULL;
}

static bool recognise(const struct elf_file *file, struct runtime_build *build)
{
	struct version version;
	uint64_t message = 0;

	if (build->is_linked_in && !may_hold_lua(file))
		return false;
	for (size_t i = 0; !message && i < ARRAY_COUNT(loop_messages); i++)
		message = find_constant(file, loop_messages[i], strlen(loop_messages[i]) + 1);
	if (!message || !find_version(file, &version))
		return false;
	if (find_constant(file, "LuaJIT 2.", strlen("LuaJIT 2.")) &&
	    find_constant(file, "jit.opt", sizeof "jit.opt")) {
		snprintf(build->title, sizeof build->title, "LuaJIT");
		build->obstacle = "it is another implementation";
		return true;
	}
	snprintf(build->title, sizeof build->title, "Lua 5.%u", version.minor);
	build->obstacle = find_obstacle(file, version);
	if (build->obstacle)
		return true;

	struct lua_layout *layout = build->layout = xcalloc(1, sizeof *layout);

	lua_layout_init(layout, version.minor, arch_by_id(file->arch));
	find_loop(file, message, build, layout);
	if (!build->loops[0].size)
		build->obstacle = "it is stripped, and its " LOOP_NAME " was not found";
	build->placement = PLACEMENT_BY_ORDER;
	return true;
}

const struct runtime runtime_lua = {
	.supported = "an ordinary build of Lua 5.1, 5.3, or 5.4.3 or a later 5.4",
	.is_secondary = true,
	.owns_file = owns_file,
	.owns_function = owns_function,
	.recognise = recognise,
	.read = lua_read_frames,
};
