#include "image/kernel/running_kernel.h"

#include "arch/arch.h"
#include "base/clock.h"
#include "base/job.h"
#include "base/map.h"
#include "base/sorted.h"
#include "base/text.h"
#include "image/elf/build_id.h"
#include "image/files/cache_folder.h"
#include "image/kernel/kallsyms_cache.h"

#include <sys/utsname.h>

#define FRESH_READ_INTERVAL_NS (5 * NS_PER_SECOND)
#define WATCHED_READ_INTERVAL_NS (10 * NS_PER_SECOND)
#define UNCACHED_READ_INTERVAL_NS (30 * NS_PER_SECOND)

enum {
	KERNEL_TEXT_LIMIT = 64 * 1024 * 1024
};

struct hit {
	uint64_t address;
	uint64_t base;
	image_id image;
};

typedef VECTOR(struct hit) hit_list;

struct running_kernel {
	struct catalog *catalog;
	uint32_t arch;
	bool is_hidden;
	uint64_t anchor;
	image_id image;
	image_id generated_image;
	struct map bases; /* image -> its address + 1 */

	module_list modules;
	VECTOR(image_id) module_images; /* 0 until hit */
	bool modules_are_stale;
	struct map unlisted_pages; /* those for which the modules were already read again */

	hit_list waiting;
	hit_list waiting_generated;
	uint64_t fresh_read_due_ns;
	uint64_t uncached_read_due_ns; /* 0 where the cache keeps a copy */
	uint64_t watched_since_ns;     /* or 0 */

	struct kallsyms_copy *copy;
	struct job job;
	hit_list asked; /* matches `queries` */
	kallsyms_queries queries;
};

static image_id add_image(struct running_kernel *kernel, enum image_kind kind, const char *path,
			  const char *notes_path, uint64_t base)
{
	char build_id[BUILD_ID_TEXT_SIZE] = "";
	const bool has_id = notes_path && build_id_from_notes_file(notes_path, build_id);
	const struct image image = {
		.kind = kind,
		.arch = kernel->arch,
		.path = catalog_intern_text(kernel->catalog, path),
		.build_id = catalog_intern_text(kernel->catalog, build_id),
		.stamp = has_id ? 0 : clock_read_ns(CLOCK_REALTIME),
	};
	const image_id id = catalog_intern_image(kernel->catalog, &image);

	map_set(&kernel->bases, id, base + 1);
	return id;
}

/* One who watches wants the first names at once, and later hits are of ever rarer functions. */
static uint64_t next_uncached_read(const struct running_kernel *kernel, uint64_t now)
{
	return now + (kernel->watched_since_ns
			      ? MIN(now - kernel->watched_since_ns, WATCHED_READ_INTERVAL_NS)
			      : UNCACHED_READ_INTERVAL_NS);
}

struct running_kernel *running_kernel_new(struct catalog *catalog, bool is_watched)
{
	struct running_kernel *kernel = xcalloc(1, sizeof *kernel);
	struct kernel_anchor anchor;
	struct utsname system;
	const struct arch *arch = uname(&system) == 0 ? arch_by_name(system.machine) : NULL;

	kernel->catalog = catalog;
	kernel->arch = arch ? arch->id : ARCH_UNKNOWN;
	kernel->is_hidden = !kallsyms_read_anchor(&anchor);
	if (kernel->is_hidden)
		anchor = (struct kernel_anchor){ KERNEL_ANCHOR_NONE, 0 };
	AUTO_FREE char *path =
		xasprintf(KERNEL_PATH "%s", text_equal(anchor.name, "_text") ? "" : anchor.name);

	kernel->anchor = anchor.address;
	kernel->image = add_image(kernel, IMAGE_KERNEL, path, KERNEL_NOTES_PATH, anchor.address);
	kernel->modules_are_stale = true;
	kernel->watched_since_ns = is_watched ? clock_now_ns() : 0;
	if (!cache_suits_recorder())
		kernel->uncached_read_due_ns = next_uncached_read(kernel, clock_now_ns());
	return kernel;
}

void running_kernel_free(struct running_kernel *kernel)
{
	if (!kernel)
		return;
	job_finish(&kernel->job, true);
	kallsyms_copy_free(kernel->copy);
	kallsyms_queries_fini(&kernel->queries);
	vector_fini(&kernel->asked);
	vector_fini(&kernel->waiting_generated);
	vector_fini(&kernel->waiting);
	map_fini(&kernel->unlisted_pages);
	vector_fini(&kernel->module_images);
	vector_fini(&kernel->modules);
	map_fini(&kernel->bases);
	free(kernel);
}

bool running_kernel_is_hidden(const struct running_kernel *kernel)
{
	return kernel->is_hidden;
}

static void read_modules(struct running_kernel *kernel)
{
	CLEANUP(vector_fini) module_list before = kernel->modules;

	kernel->modules = (module_list){ 0 };
	kallsyms_read_modules(&kernel->modules);
	kernel->modules_are_stale = false;
	if (before.count == kernel->modules.count &&
	    (!before.count ||
	     memcmp(before.items, kernel->modules.items, before.count * sizeof *before.items) == 0))
		return;
	kernel->module_images.count = 0;
	vector_extend_to(&kernel->module_images, kernel->modules.count);
}

static const struct kernel_module *find_module(const struct running_kernel *kernel,
					       uint64_t address)
{
	const size_t count = sorted_count_through(&kernel->modules, address);
	const struct kernel_module *module = count ? &kernel->modules.items[count - 1] : NULL;

	return module && address - module->address < module->size ? module : NULL;
}

static image_id module_image(struct running_kernel *kernel, const struct kernel_module *module)
{
	image_id *image = &kernel->module_images.items[module - kernel->modules.items];

	if (!*image) {
		AUTO_FREE char *path = xasprintf("[%s]", module->name);
		AUTO_FREE char *notes =
			xasprintf("/sys/module/%s/notes/.note.gnu.build-id", module->name);

		*image = add_image(kernel, IMAGE_MODULE, path, notes, module->address);
	}
	return *image;
}

image_id running_kernel_locate(struct running_kernel *kernel, uint64_t address, uint64_t *offset)
{
	const bool is_near = address - kernel->anchor < KERNEL_TEXT_LIMIT;
	const uint64_t page = address >> 12;

	*offset = address - kernel->anchor;
	if (kernel->is_hidden ||
	    (is_near && !arch_traits(kernel->arch)->kernel.has_modules_near_text))
		return kernel->image;
	if (kernel->modules_are_stale ||
	    (!is_near && !find_module(kernel, address) && !map_get(&kernel->unlisted_pages, page)))
		read_modules(kernel);
	const struct kernel_module *module = find_module(kernel, address);

	if (module) {
		*offset = address - module->address;
		return module_image(kernel, module);
	}
	if (is_near)
		return kernel->image;
	map_set(&kernel->unlisted_pages, page, 1);
	if (!kernel->generated_image)
		kernel->generated_image =
			add_image(kernel, IMAGE_MODULE, KERNEL_GENERATED_PATH, NULL, 0);
	*offset = address;
	return kernel->generated_image;
}

void running_kernel_note_hit(struct running_kernel *kernel, image_id image, uint64_t offset)
{
	const uint64_t base = map_get(&kernel->bases, image) - 1;
	hit_list *list =
		image == kernel->generated_image ? &kernel->waiting_generated : &kernel->waiting;

	if (!kernel->is_hidden && base != UINT64_MAX)
		vector_push(list, (struct hit){ base + offset, base, image });
}

static void store_answers(struct running_kernel *kernel)
{
	for (size_t i = 0; i < kernel->asked.count; i++) {
		struct kallsyms_query *query = &kernel->queries.items[i];
		const struct hit *hit = &kernel->asked.items[i];
		const bool is_generated = hit->image == kernel->generated_image;

		if (!query->name.size || query->start < hit->base ||
		    (is_generated && !query->is_generated))
			continue;
		/* Another program may be loaded just behind this one. */
		const uint64_t end = is_generated ? hit->address + 1 : query->end;
		const struct stored_symbol symbol = {
			.image = hit->image,
			.name = catalog_intern_text(kernel->catalog, buffer_text(&query->name)),
			.offset = query->start - hit->base,
			.size = end - query->start,
		};

		catalog_add_symbol(kernel->catalog, &symbol);
	}
	kallsyms_queries_fini(&kernel->queries);
	kernel->asked.count = 0;
}

static void ask(struct running_kernel *kernel, hit_list *hits)
{
	vector_for_each(hit, hits)
		vector_push(&kernel->asked, *hit);
	hits->count = 0;
}

static void resolve_afresh(void *queries)
{
	kallsyms_resolve_afresh(queries);
}

/* With no copy, each look-up reads all symbols. The kernel's own can wait, since they stay. */
static bool postpones_reading(struct running_kernel *kernel)
{
	const uint64_t now = clock_now_ns();
	bool can_wait = now < kernel->uncached_read_due_ns;

	vector_for_each(hit, &kernel->waiting)
		can_wait &= hit->image == kernel->image;
	if (!can_wait && kernel->uncached_read_due_ns)
		kernel->uncached_read_due_ns = next_uncached_read(kernel, now);
	return can_wait;
}

void running_kernel_save_names(struct running_kernel *kernel, bool wait)
{
	kernel->modules_are_stale = true;
	if (!job_finish(&kernel->job, wait))
		return;
	store_answers(kernel);
	if (wait || !postpones_reading(kernel))
		ask(kernel, &kernel->waiting);

	const bool asks_generated = kernel->waiting_generated.count &&
				    (wait || clock_now_ns() >= kernel->fresh_read_due_ns);

	if (asks_generated) {
		ask(kernel, &kernel->waiting_generated);
		kernel->fresh_read_due_ns = clock_now_ns() + FRESH_READ_INTERVAL_NS;
	}
	sorted_sort(&kernel->asked);
	vector_for_each(hit, &kernel->asked)
		vector_push(&kernel->queries, (struct kallsyms_query){ .address = hit->address });
	if (asks_generated || !kallsyms_resolve_from_copy(&kernel->copy, &kernel->queries))
		job_start(&kernel->job, resolve_afresh, &kernel->queries);
	if (job_finish(&kernel->job, wait))
		store_answers(kernel);
}
