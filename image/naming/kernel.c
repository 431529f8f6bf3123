#include "image/naming/kernel.h"

#include "base/text.h"
#include "image/files/cache_folder.h"
#include "image/kernel/kallsyms_cache.h"
#include "image/kernel/running_kernel.h"
#include "image/store/private.h"
#include "libsample/kallsyms_file.h"

/* A list of symbols, and where the image lies among its addresses. */
struct kallsyms_source {
	bool is_running;
	struct buffer text;
	uint64_t base;
	struct error problem; /* with the file, unless its cause is empty */
};

static image_id kernel_of(const struct image_store *store, image_id image)
{
	/* Modules follow their kernel in a recording. */
	while (image && catalog_image(store->catalog, image)->kind != IMAGE_KERNEL)
		image--;
	return image;
}

static bool is_running(const struct image_store *store, image_id kernel)
{
	char running_id[BUILD_ID_TEXT_SIZE];

	return build_id_from_notes_file(KERNEL_NOTES_PATH, running_id) &&
	       build_id_matches(store_build(store, kernel).build_id, running_id);
}

/* Gives the address of the kernel's anchor among those of the source. */
static bool open_source(struct kallsyms_source *source, const struct image_store *store,
			image_id kernel, uint64_t *anchor)
{
	const char *name = store_kernel_anchor(store, kernel);
	struct kernel_anchor running;

	if (!store->search.kallsyms && is_running(store, kernel) &&
	    kallsyms_read_anchor(&running) && text_equal(running.name, name)) {
		*anchor = running.address;
		return source->is_running = true;
	}
	AUTO_FREE char *folder = cache_perf_folder(store_build(store, kernel).build_id);
	AUTO_FREE char *path = store->search.kallsyms	   ? xstrdup(store->search.kallsyms)
			       : is_running(store, kernel) ? xstrdup("/proc/kallsyms")
			       : folder			   ? xasprintf("%s/kallsyms", folder)
							   : NULL;

	if (!path || !kallsyms_read_file(path, &source->text, &source->problem))
		return false;
	*anchor = 0;
	if (text_equal(name, KERNEL_ANCHOR_NONE))
		return store->search.kallsyms; /* which must then be of the same boot */
	return kallsyms_find(cursor_over(source->text.bytes, source->text.size), name, anchor) &&
	       *anchor;
}

/* A module's addresses hold only in the boot that was recorded. */
static bool find_base(struct kallsyms_source *source, const struct image_store *store,
		      image_id image)
{
	const image_id kernel = kernel_of(store, image);
	const struct store_entry *entries = store->entries.items;

	if (!kernel || !open_source(source, store, kernel, &source->base))
		return false;
	if (image == kernel)
		return true;
	const bool is_same_boot = source->base == entries[kernel].load_address;

	source->base = entries[image].load_address;
	return is_same_boot && source->base;
}

void naming_read_kallsyms(struct naming *naming, const struct image_store *store, image_id image)
{
	CLEANUP(kallsyms_copy_freep) struct kallsyms_copy *copy = NULL;
	CLEANUP(kallsyms_queries_fini) kallsyms_queries queries = { 0 };
	struct kallsyms_source source = { 0 };

	if (find_base(&source, store, image)) {
		vector_for_each(lookup, &naming->lookups)
			vector_push(&queries, (struct kallsyms_query){ .address = source.base +
										  lookup->offset });
	} else if (store->search.kallsyms && source.text.size) {
		error_set(&source.problem, "%s gives no address for %s", store->search.kallsyms,
			  store_kernel_anchor(store, image));
		error_remedy(&source.problem, "copy /proc/kallsyms as root, unchanged");
	}
	if (*source.problem.cause && image == kernel_of(store, image) &&
	    (store->search.kallsyms || source.text.size))
		naming_warn(naming, queries.count ? "perhaps some " LOST_NAMES : LOST_NAMES,
			    &source.problem);
	if (!source.is_running) {
		kallsyms_match(cursor_over(source.text.bytes, source.text.size), &queries);
		kallsyms_conclude(&queries);
	} else if (!kallsyms_resolve_from_copy(&copy, &queries)) {
		kallsyms_resolve_afresh(&queries);
	}
	for (size_t i = 0; i < queries.count; i++) {
		struct kallsyms_query *query = &queries.items[i];
		struct lookup *lookup = &naming->lookups.items[i];

		if (lookup->function || !query->name.size || query->start < source.base)
			continue;
		lookup->function = naming_keep(naming, buffer_text(&query->name));
		lookup->function_offset = query->start - source.base;
	}
	buffer_fini(&source.text);
}
