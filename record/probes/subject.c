#include "record/probes/subject.h"

#include "base/suggest.h"
#include "base/text.h"
#include "record/system/procfs.h"
#include "record/target/command.h"

#include <errno.h>

static bool find_file(struct subject *subject, const char *path, struct error *error)
{
	if (stat(path, &subject->status) != 0)
		return error_set_system(error, errno, "cannot open %s", path);
	subject->real_path = realpath(path, NULL);
	/* A process's program may be deleted, or in another mount namespace. */
	if (!subject->real_path)
		subject->real_path = xstrdup(path);
	subject->path = xstrdup(text_starts_with(path, "/proc/") ? path : subject->real_path);
	return true;
}

static bool read_binary(struct subject *subject, struct error *error)
{
	subject->binary = binary_open(subject->path, &subject->search, error);
	if (subject->binary)
		subject->points = points_new(subject->binary, &subject->search);
	return subject->binary;
}

bool subject_open(struct subject *subject, const char *path, struct error *error)
{
	return find_file(subject, path, error) && read_binary(subject, error);
}

bool subject_open_default(struct subject *subject, const struct record_options *options,
			  struct error *error)
{
	const struct target *target = &options->target;

	if (options->probes.binary)
		return subject_open(subject, options->probes.binary, error);
	if (target->kind == TARGET_PROCESSES || target->kind == TARGET_THREADS)
		return subject_open(subject, procfs_path(target->tasks.items[0], 0, "exe").text,
				    error);
	if (!options->command) {
		error_set(error, "no binary is named");
		return error_remedy(error,
				    "give one with -x BINARY, or the kernel with -k VMLINUX");
	}

	AUTO_FREE char *program = command_find_program(options->command[0]);
	struct error ignored;

	if (!program) {
		error_set(error, "cannot find the command %s", options->command[0]);
		return error_remedy(error, "check its spelling, and PATH");
	}
	if (!find_file(subject, program, error))
		return false;
	read_binary(subject, &ignored);
	return true;
}

void subject_fini(struct subject *subject)
{
	points_free(subject->points);
	binary_free(subject->binary);
	free(subject->path);
	free(subject->real_path);
}

bool subject_imports(const struct subject *subject, const char *symbol)
{
	const struct elf_file *file = binary_file(subject->binary);
	const struct elf_section *table = elf_file_section(file, ".dynsym");
	Elf *elf = table ? elf_file_new_handle(file) : NULL;
	Elf_Data *data =
		elf ? elf_getdata(elf_getscn(elf, (size_t)(table - file->sections.items)), NULL)
		    : NULL;
	bool found = false;
	GElf_Sym entry;

	for (int i = 0; data && !found && gelf_getsym(data, i, &entry); i++) {
		const char *name = elf_strptr(elf, table->link, entry.st_name);

		found = entry.st_shndx == SHN_UNDEF && name && text_equal(name, symbol);
	}
	elf_end(elf);
	return found;
}

const char *subject_loader(const struct subject *subject)
{
	const struct elf_file *file = binary_file(subject->binary);
	const struct elf_segment *segment = elf_file_segment(file, PT_INTERP);

	/* The C library can be run too, but that is not how it is used. */
	if (!segment || text_starts_with(text_base_name(subject->real_path), "libc.so"))
		return "";

	struct cursor text = elf_file_at_offset(file, segment->offset);

	return cursor_string(&text);
}

static bool is_start_up_code(const char *name)
{
	static const char *const names[] = {
		"_start",
		"_init",
		"_fini",
		"__wrap_main",
		"call_weak_fn",
		"__gmon_start__",
		"frame_dummy",
		"atexit",
		"__do_global_dtors_aux",
		"register_tm_clones",
		"deregister_tm_clones",
		"_dl_relocate_static_pie",
		"__libc_csu_init",
		"__libc_csu_fini",
		"__stack_chk_fail_local",
		"etext",
	};

	for (size_t i = 0; i < ARRAY_COUNT(names); i++)
		if (text_equal(name, names[i]))
			return true;
	return text_starts_with(name, "__x86.get_pc_thunk.");
}

void subject_list_functions(struct subject *subject, const char *glob, site_list *functions)
{
	const uint64_t entry = binary_file(subject->binary)->entry;
	size_t kept = 0;

	points_list_functions(subject->points, glob, functions);
	vector_for_each(function, functions)
		if (function->address != entry && (!is_start_up_code(function->symbol) ||
						   (glob && text_equal(glob, function->symbol))))
			functions->items[kept++] = *function;
	functions->count = kept;
}

bool subject_explain_no_function(struct subject *subject, const char *glob, struct error *error)
{
	CLEANUP(vector_fini) site_list all = { 0 };

	subject_list_functions(subject, NULL, &all);
	if (!glob || !all.count) {
		error_set(error, "%s has no function symbols", subject->real_path);
		return error_remedy(error, "use a build that is not stripped, install its debug "
					   "package, or name another binary with -x");
	}

	struct suggestion nearest = suggestion_for(glob);

	vector_for_each(function, &all)
		suggestion_offer(&nearest, function->symbol);
	error_set(error, "no function in %s matches '%s'", subject->real_path, glob);
	if (nearest.best)
		return error_remedy(error, "did you mean '%s'?", nearest.best);
	return error_remedy(error, "see cgprobe -x %s --funcs, or name a library with -x",
			    subject->real_path);
}
