#include "image/elf/dwarf_file.h"

#include "base/file.h"
#include "base/text.h"
#include "image/elf/debug_sections.h"
#include "image/elf/headers.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <unistd.h>

/* The first that reads a .dwp file. */
#define LIBDW_FOR_PACKAGES "0.191"

struct dwarf_file {
	const struct elf_file *file;
	int fd;
	struct elf_file *extract;
	Elf *elf;
	Dwarf *handle;
	struct elf_file *shared_file;
	struct dwarf_file *shared;
	struct error flaw; /* with an empty cause if there is none */
};

/* The largest first, since they are unpacked in parallel. */
static const char *const needed_sections[] = {
	"info",	   "line",     "abbrev",      "str",  "rnglists", "ranges",
	"aranges", "line_str", "str_offsets", "addr", "types",
};

/* libdw looks for .dwo and .dwp files beside a file only if it has a descriptor of that. */
static Elf *open_in_place(struct dwarf_file *dwarf, const struct elf_file *file)
{
	struct error ignored;
	struct stat status;

	dwarf->fd = file->is_mapped ? file_open_regular(file->path, &status, &ignored) : -1;
	if (dwarf->fd >= 0 && modified_ns(&status) == file->modified_ns &&
	    (uint64_t)status.st_size == file->size)
		return elf_begin(dwarf->fd, ELF_C_READ_MMAP, NULL);
	return elf_file_new_handle(file);
}

static struct elf_file *extract(const struct elf_file *file, const struct search *search,
				struct error *flaw)
{
	const struct section_names names = { needed_sections, ARRAY_COUNT(needed_sections) };
	struct elf_file *cached =
		search->cached_extract ? search->cached_extract(file, names) : NULL;

	return cached ? cached : debug_sections_extract(file, names, flaw);
}

static struct dwarf_file *open_alone(const struct elf_file *file, const struct search *search)
{
	struct dwarf_file *dwarf = xcalloc(1, sizeof *dwarf);

	dwarf->file = file;
	dwarf->fd = -1;
	/* An extract has no link to a shared file, which libdw would follow without checking it. */
	if (debug_sections_are_ready(file) && !elf_file_section(file, ".gnu_debugaltlink"))
		dwarf->elf = open_in_place(dwarf, file);
	else if ((dwarf->extract = extract(file, search, &dwarf->flaw)))
		dwarf->elf = elf_file_new_handle(dwarf->extract);
	if (dwarf->elf)
		dwarf->handle = dwarf_begin_elf(dwarf->elf, DWARF_C_READ, NULL);
	if (!dwarf->handle && !*dwarf->flaw.cause)
		error_set(&dwarf->flaw, "its DWARF is damaged");
	return dwarf;
}

bool dwarf_file_shared_build(const struct elf_file *file, struct build *shared,
			     char build_id[BUILD_ID_TEXT_SIZE])
{
	struct cursor link =
		elf_file_section_bytes(file, elf_file_section(file, ".gnu_debugaltlink"));

	*shared = (struct build){ .path = cursor_string(&link), .build_id = build_id };
	if (build_id_from_bytes(link, build_id))
		return true;
	shared->path = elf_headers_supplement(file, build_id);
	return shared->path && *shared->path;
}

struct dwarf_file *dwarf_file_new(const struct elf_file *file, const struct search *search)
{
	struct dwarf_file *dwarf = open_alone(file, search);
	char build_id[BUILD_ID_TEXT_SIZE];
	struct build shared;

	if (!dwarf->handle || !dwarf_file_shared_build(file, &shared, build_id))
		return dwarf;
	if ((dwarf->shared_file = locate_shared_dwarf(search, file, &shared)))
		dwarf->shared = open_alone(dwarf->shared_file, search);
	if (dwarf->shared && dwarf->shared->handle) {
		dwarf_setalt(dwarf->handle, dwarf->shared->handle);
	} else {
		error_set(&dwarf->flaw, "%s, which dwz made, is missing or of another build",
			  shared.path);
		error_remedy(&dwarf->flaw, "give its folder with --debug-dir");
	}
	return dwarf;
}

void dwarf_file_free(struct dwarf_file *dwarf)
{
	if (!dwarf)
		return;
	dwarf_end(dwarf->handle);
	elf_end(dwarf->elf);
	elf_file_free(dwarf->extract);
	file_closep(&dwarf->fd);
	dwarf_file_free(dwarf->shared);
	elf_file_free(dwarf->shared_file);
	free(dwarf);
}

Dwarf *dwarf_file_handle(const struct dwarf_file *dwarf)
{
	return dwarf->handle;
}

const struct elf_file *dwarf_file_sections(const struct dwarf_file *dwarf)
{
	return dwarf->extract ? dwarf->extract : dwarf->file;
}

const struct error *dwarf_file_flaw(const struct dwarf_file *dwarf)
{
	return *dwarf->flaw.cause ? &dwarf->flaw : NULL;
}

static const char *split_name(Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;

	return dwarf_attr(unit, DW_AT_dwo_name, &attribute) ||
			       dwarf_attr(unit, DW_AT_GNU_dwo_name, &attribute)
		       ? dwarf_formstring(&attribute)
		       : NULL;
}

/* `name`, which unless it is absolute counts from `folder`. */
static char *path_from(const char *folder, const char *name)
{
	return name[0] == '/' ? xstrdup(name) : xasprintf("%s/%s", folder, name);
}

static bool is_special_file(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

/* libdw would open a FIFO in any of the places where it looks, and wait for ever. */
static bool leads_to_special_file(const char *binary, Dwarf_Die *unit, const char *name)
{
	Dwarf_Attribute attribute;
	const char *given = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	AUTO_FREE char *folder = xstrndup(binary, (size_t)(text_base_name(binary) - binary));
	AUTO_FREE char *build_folder = path_from(folder, given ? given : "");
	AUTO_FREE char *beside = path_from(folder, name);
	AUTO_FREE char *where_built = path_from(build_folder, name);

	return is_special_file(beside) || is_special_file(where_built);
}

static void explain_missing_split(const char *name, const char *package, struct error *flaw)
{
	if (access(package, F_OK) == 0 && strverscmp(dwfl_version(NULL), LIBDW_FOR_PACKAGES) < 0) {
		error_set(flaw, "libdw %s cannot read the package %s", dwfl_version(NULL), package);
		error_remedy(flaw, "use elfutils " LIBDW_FOR_PACKAGES
				   " or later, or put the .dwo files beside the binary");
	} else {
		error_set(flaw, "%s is missing or of another build", name);
		error_remedy(flaw, "put it beside the binary");
	}
}

Dwarf_Die dwarf_file_unit_content(struct dwarf_file *dwarf, Dwarf_Die *unit)
{
	const char *name = split_name(unit);
	Dwarf_Die split;
	uint8_t type;

	if (!name)
		return *unit;

	AUTO_FREE char *real_path = realpath(dwarf->file->path, NULL);
	const char *binary = real_path ? real_path : dwarf->file->path;
	AUTO_FREE char *package = xasprintf("%s.dwp", binary);

	if (!is_special_file(package) && !leads_to_special_file(binary, unit, name) &&
	    dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 &&
	    type == DW_UT_skeleton && split.addr)
		return split;
	if (!*dwarf->flaw.cause)
		explain_missing_split(name, package, &dwarf->flaw);
	return *unit;
}
