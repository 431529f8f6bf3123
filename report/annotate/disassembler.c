#include "report/annotate/disassembler.h"

#include "arch/display.h"
#include "base/memory.h"

#include <config.h>

#ifdef HAVE_CAPSTONE

#include <capstone/capstone.h>
#include <dlfcn.h>

#define SPELL(number) #number
#define LIBRARY_NAME(major) "libcapstone.so." SPELL(major)

struct disassembler {
	void *library;
	__typeof__(cs_open) *open;
	__typeof__(cs_close) *close;
	__typeof__(cs_option) *option;
	__typeof__(cs_disasm) *disasm;
	__typeof__(cs_free) *free;
	csh native;
	csh thumb; /* 0 except on 32-bit ARM */
};

static bool load(struct disassembler *disassembler, struct error *error)
{
	void *library = disassembler->library = dlopen(LIBRARY_NAME(CS_API_MAJOR), RTLD_LAZY);

	if (library && (disassembler->open = dlsym(library, "cs_open")) &&
	    (disassembler->close = dlsym(library, "cs_close")) &&
	    (disassembler->option = dlsym(library, "cs_option")) &&
	    (disassembler->disasm = dlsym(library, "cs_disasm")) &&
	    (disassembler->free = dlsym(library, "cs_free")))
		return true;
	error_set(error, "capstone cannot be loaded: %s", dlerror());
	return error_remedy(error, "install the package that holds " LIBRARY_NAME(CS_API_MAJOR));
}

static bool open_handles(struct disassembler *disassembler, enum arch_id arch, bool intel_syntax)
{
	const struct arch_display *display = arch_display_by_id(arch);

	if (!display)
		return false;

	const struct capstone_modes modes = display->capstone;

	if (disassembler->open((cs_arch)modes.arch, (cs_mode)modes.mode, &disassembler->native))
		return false;
	if (modes.has_att_syntax && !intel_syntax &&
	    disassembler->option(disassembler->native, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT))
		return false;
	return !modes.thumb_mode ||
	       !disassembler->open((cs_arch)modes.arch, (cs_mode)modes.thumb_mode,
				   &disassembler->thumb);
}

struct disassembler *disassembler_new(enum arch_id arch, bool intel_syntax, struct error *error)
{
	struct disassembler *disassembler = xcalloc(1, sizeof *disassembler);

	if (load(disassembler, error) &&
	    (open_handles(disassembler, arch, intel_syntax) ||
	     error_set(error, "code of this architecture cannot be disassembled")))
		return disassembler;
	disassembler_free(disassembler);
	return NULL;
}

void disassembler_free(struct disassembler *disassembler)
{
	if (!disassembler)
		return;
	if (disassembler->native)
		disassembler->close(&disassembler->native);
	if (disassembler->thumb)
		disassembler->close(&disassembler->thumb);
	if (disassembler->library)
		dlclose(disassembler->library);
	free(disassembler);
}

size_t disassembler_append(struct disassembler *disassembler, const struct code *code,
			   uint64_t address, bool thumb, struct buffer *out)
{
	const struct cursor bytes = code_cursor(code, address);
	cs_insn *instruction;
	size_t length;

	if (!disassembler->disasm(thumb ? disassembler->thumb : disassembler->native, bytes.at,
				  cursor_left(&bytes), address, 1, &instruction))
		return 0;
	buffer_printf(out, *instruction->op_str ? "%-7s %s" : "%s%s", instruction->mnemonic,
		      instruction->op_str);
	length = instruction->size;
	disassembler->free(instruction, 1);
	return length;
}

#else

struct disassembler *disassembler_new(enum arch_id arch, bool intel_syntax, struct error *error)
{
	(void)arch;
	(void)intel_syntax;
	error_set(error, "this cgreport was built without capstone");
	error_remedy(error, "install libcapstone-dev (Fedora: capstone-devel) and build again");
	return NULL;
}

void disassembler_free(struct disassembler *disassembler)
{
	(void)disassembler;
}

size_t disassembler_append(struct disassembler *disassembler, const struct code *code,
			   uint64_t address, bool thumb, struct buffer *out)
{
	(void)disassembler, (void)code, (void)address, (void)thumb, (void)out;
	return 0;
}

#endif
