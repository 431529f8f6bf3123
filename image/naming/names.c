/* What reports call frames and images, and why some have no names. */
#include <config.h>

#include "image/naming/symbolize.h"

#include "base/text.h"
#include "image/kernel/running_kernel.h"
#include "image/store/private.h"
#include "image/symbols/shared_name.h"

#include <inttypes.h>

enum {
	SHOWN_MEMBER_LIMIT = 8
};

static bool is_anonymous_code(const struct image *image)
{
	return image->kind == IMAGE_JIT && !image->size;
}

void symbolize_append_image_name(struct buffer *out, const struct catalog *catalog, image_id image)
{
	const struct image *known = catalog_image(catalog, image);
	const char *path = catalog_text(catalog, known->path);

	if (is_anonymous_code(known))
		buffer_printf(out, "[JIT] tid %u", known->pid);
	else if (text_starts_with(path, KERNEL_PATH))
		buffer_append_text(out, KERNEL_PATH);
	else
		buffer_append_text(out, *text_base_name(path) ? text_base_name(path) : "[unknown]");
}

/* A large program can fold thousands of small functions into one. */
static void append_shared_name(struct buffer *out, const char *name, enum name_style style)
{
	CLEANUP(buffer_fini) struct buffer member = { 0 };
	unsigned count = 0;

	for (; shared_name_next(&name, &member); count++) {
		if (count >= SHOWN_MEMBER_LIMIT && style != NAME_RAW)
			continue;
		buffer_append_text(out, count ? SHARED_SEPARATOR : SHARED_PREFIX);
		demangle_append(out, buffer_text(&member), style);
	}
	if (count > SHOWN_MEMBER_LIMIT && style != NAME_RAW)
		buffer_printf(out, SHARED_SEPARATOR "%u more", count - SHOWN_MEMBER_LIMIT);
}

void symbolize_append_name(struct buffer *out, const struct catalog *catalog,
			   const struct frame *frame, const struct place *place,
			   enum name_style style)
{
	if (name_is_shared(catalog_text(catalog, place->function))) {
		append_shared_name(out, catalog_text(catalog, place->function), style);
		return;
	}
	if (place->function) {
		demangle_append(out, catalog_text(catalog, place->function), style);
		return;
	}
	const struct image *image = catalog_image(catalog, frame->image);
	const uint64_t start = (place->function_offset ? place->function_offset : frame->offset) -
			       (image->kind == IMAGE_JIT ? image->size : 0);

	/* Without the pid, so that the name is one word. */
	if (is_anonymous_code(image))
		buffer_append_text(out, "[JIT]");
	else
		symbolize_append_image_name(out, catalog, frame->image);
	if (start || image->kind != IMAGE_NAMED)
		buffer_printf(out, "+0x%" PRIx64, start);
}

static struct image_lack explain_file(struct image_store *store, image_id image)
{
	const struct build build = store_build(store, image);
	const struct binary *binary = image_store_binary(store, image);

#ifndef HAVE_LZMA
	if (binary && elf_file_section(binary_file(binary), ".gnu_debugdata"))
		return (struct image_lack){ "MiniDebugInfo unread", "build cgprof with liblzma" };
#endif
	if (binary)
		return (struct image_lack){
			"no symbols",
			"install its debug package, give --debug-dir, or set DEBUGINFOD_URLS"
		};
	if (build.path[0] != '/' && !*build.build_id)
		return (struct image_lack){ "not recorded",
					    "record with cgrec, which keeps the vDSO" };
	if (!*build.build_id && !build.size)
		return (struct image_lack){ "no build-ID recorded",
					    "give the root of the recorded files with --symfs" };
	return (struct image_lack){ store_entry(store, image)->saw_other_build ? "rebuilt since"
									       : "file not found",
				    "give the recorded build with --symfs or --debug-dir" };
}

static struct image_lack explain_kernel(struct image_store *store, image_id image)
{
	const bool is_module = catalog_image(store->catalog, image)->kind == IMAGE_MODULE;

	if (text_equal(store_kernel_anchor(store, image), KERNEL_ANCHOR_NONE))
		return (struct image_lack){ "addresses hidden",
					    "record as root, or with kernel.kptr_restrict=0" };
	if (text_equal(store_build(store, image).path, KERNEL_GENERATED_PATH))
		return (struct image_lack){ "generated code",
					    "record with net.core.bpf_jit_kallsyms=1" };
	return (struct image_lack){
		image_store_binary(store, image) || !store_entry(store, image)->saw_other_build
			? "no symbols"
			: "file is of another build",
		is_module ? "give --module-path or --kallsyms" : "give -k VMLINUX or --kallsyms"
	};
}

struct image_lack symbolize_explain(struct image_store *store, image_id image)
{
	switch (catalog_image(store->catalog, image)->kind) {
	case IMAGE_FILE:
	case IMAGE_VDSO:
		return explain_file(store, image);
	case IMAGE_KERNEL:
	case IMAGE_MODULE:
		return explain_kernel(store, image);
	case IMAGE_JIT:
		if (!is_anonymous_code(catalog_image(store->catalog, image)))
			return (struct image_lack){
				"not an ELF file",
				"have the runtime write a jitdump file: DOTNET_PerfMapEnabled=1"
			};
		return (struct image_lack){
			"no JIT map",
			"have the runtime write /tmp/perf-PID.map as its own user: node "
			"--perf-basic-prof, java -XX:+UnlockDiagnosticVMOptions "
			"-XX:+DumpPerfMapAtExit"
		};
	case IMAGE_NAMED:
		return (struct image_lack){ "not named in the input",
					    "report from the recording itself" };
	default:
		return (struct image_lack){ "nothing known was mapped",
					    "record again, with a larger -m if records were lost" };
	}
}
