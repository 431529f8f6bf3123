/* The page's one tree of sites, which all events share, and the names in it. */
#include "image/store/store.h"
#include "report/profile/call_tree.h"
#include "report/web/name_forms.h"
#include "report/web/page_data.h"

/* As `Kind` in page/data.js. */
enum page_kind {
	KIND_USER,
	KIND_KERNEL,
	KIND_LABEL,
};

struct page_node {
	uint32_t up; /* how far back its parent is */
	uint32_t site;
};

struct page_tree {
	struct key_set sites; /* site 0, with function 0, is the root's */
	VECTOR(struct page_node) nodes;
	VECTOR(uint32_t) entry_nodes; /* for each event's entries, then its base's */
};

static void page_tree_fini(struct page_tree *tree)
{
	key_set_fini(&tree->sites);
	vector_fini(&tree->nodes);
	vector_fini(&tree->entry_nodes);
}

static uint32_t intern_site(struct page_tree *tree, struct page_site site)
{
	return key_set_intern(&tree->sites, &site, sizeof site);
}

static uint32_t add_node(struct page_tree *tree, uint32_t parent, uint32_t site)
{
	const uint32_t id = (uint32_t)tree->nodes.count;

	vector_push(&tree->nodes, (struct page_node){ id - parent, site });
	return id;
}

/* A comparison has no level of commands, since the base's may have other names. */
static uint32_t top_site(struct page_tree *tree, const struct profile *profile,
			 const struct entry *entry)
{
	const struct thread *thread = profile_thread(profile, entry->thread);
	const bool shown = *thread->comm && !profile->base_events.count;

	return intern_site(tree, (struct page_site){ shown ? thread->marker : 0 });
}

static void renumber_in_preorder(struct page_tree *tree, const struct call_tree *calls)
{
	AUTO_FREE uint32_t *renumbered = xcalloc(calls->nodes.count, sizeof *renumbered);
	uint32_t depth = 0;

	add_node(tree, 0, 0);
	for (node_id id = 0; (id = call_tree_next(calls, id, true, &depth));) {
		const struct call_node *node = call_tree_node(calls, id);

		/* Site 0 is no level at all: what is below it hangs from the root. */
		if (node->function)
			renumbered[id] = add_node(tree, renumbered[node->parent], node->function);
	}
	vector_for_each(leaf, &calls->leaves)
		vector_push(&tree->entry_nodes, renumbered[*leaf]);
}

/* By location. The caller frees it. What the filters left out must not reach the page. */
static bool *find_shown_locations(const struct profile *profile)
{
	AUTO_FREE bool *paths = xcalloc(profile->paths.count, sizeof *paths);
	bool *locations = xcalloc(profile->locations.count, sizeof *locations);

	vector_for_each(event, &profile->events)
		for (const struct profile_event *side = event; side; side = side->base)
			vector_for_each(entry, &side->entries)
				paths[entry->path] = true;
	for (path_id id = (path_id)profile->paths.count - 1; id; id--) {
		paths[profile_path(profile, id)->callers] |= paths[id];
		locations[profile_path(profile, id)->location] |= paths[id];
	}
	return locations;
}

static void page_tree_build(struct page_tree *tree, const struct profile *profile)
{
	AUTO_FREE uint32_t *labels = xcalloc(profile->locations.count, sizeof *labels);
	AUTO_FREE bool *is_shown = find_shown_locations(profile);
	CLEANUP(vector_fini) VECTOR(struct entry) entries = { 0 };
	CLEANUP(vector_fini) VECTOR(uint32_t) tops = { 0 };
	CLEANUP(call_tree_fini) struct call_tree calls = { 0 };

	intern_site(tree, (struct page_site){ 0 });
	for (location_id id = 1; id < profile->locations.count; id++) {
		const struct location *at = profile_location(profile, id);

		if (is_shown[id])
			labels[id] = intern_site(
				tree, (struct page_site){ .function = at->function,
							  .file = at->file,
							  .line = at->line,
							  .passes_self = at->passes_self });
	}
	vector_for_each(event, &profile->events)
		for (const struct profile_event *side = event; side; side = side->base)
			vector_for_each(entry, &side->entries) {
				vector_push(&entries, *entry);
				vector_push(&tops, top_site(tree, profile, entry));
			}
	call_tree_build_labelled(
		&calls, profile, entries.items, entries.count,
		&(struct call_tree_labels){
			tops.items, labels,
			intern_site(tree, (struct page_site){ profile->cut_marker }),
			.merged = true });
	renumber_in_preorder(tree, &calls);
}

static enum page_kind function_kind(const struct function *function)
{
	if (function->flags & FUNCTION_MARKER)
		return KIND_LABEL;
	return function->flags & FUNCTION_IN_KERNEL ? KIND_KERNEL : KIND_USER;
}

/* Whether its binary is at hand. Without that, nothing says how it was built. */
static bool is_in_file(const struct profile *profile, const struct function *function)
{
	if (!function->first || function->flags & FUNCTION_NOT_SAMPLED)
		return false;

	const struct frame *frame =
		catalog_frame(profile->catalog, profile_location(profile, function->first)->frame);

	return !frame->place && catalog_image(profile->catalog, frame->image)->kind == IMAGE_FILE &&
	       image_store_binary(profile->images, frame->image);
}

static void write_shorter_names(struct json *json, const struct profile *profile,
				const bool *is_shown)
{
	json_begin_array(json, "shorter");
	for (function_id id = 0; id < profile->functions.count; id++) {
		CLEANUP(name_forms_fini) struct name_forms forms;

		name_forms_init(&forms, is_shown[id] ? profile_function(profile, id)->name : "");
		json_begin_array(json, NULL);
		vector_for_each(form, &forms.list)
			json_string(json, NULL, *form);
		json_end_array(json);
	}
	json_end_array(json);
}

static void write_functions(struct json *json, const struct profile *profile,
			    const struct key_set *sites)
{
	struct row {
		string_id library;
		enum page_kind kind;
		bool inlined;
		bool in_file;
	};
	CLEANUP(string_set_fini) struct string_set libraries = { 0 };
	CLEANUP(vector_fini) VECTOR(struct row) rows = { 0 };
	AUTO_FREE bool *is_shown = xcalloc(profile->functions.count, sizeof *is_shown);

	for (uint32_t id = 0; id < key_set_count(sites); id++) {
		const struct page_site *site = key_set_at(sites, id, sizeof *site);

		is_shown[site->function] = true;
	}
	json_begin_object(json, "functions");
	json_begin_array(json, "name");
	json_string(json, NULL, "all");
	vector_push(&rows, (struct row){ .kind = KIND_LABEL });
	for (function_id id = 1; id < profile->functions.count; id++) {
		const struct function *function = profile_function(profile, is_shown[id] ? id : 0);

		json_string(json, NULL, function->name);
		vector_push(&rows, (struct row){ .library = string_set_intern(&libraries,
									      function->library),
						 .kind = function_kind(function),
						 .inlined = function->flags & FUNCTION_INLINED,
						 .in_file = is_in_file(profile, function) });
	}
	json_end_array(json);
	write_shorter_names(json, profile, is_shown);
	page_write_column(json, "library", &rows, library);
	page_write_column(json, "kind", &rows, kind);
	page_write_column(json, "inlined", &rows, inlined);
	page_write_column(json, "inFile", &rows, in_file);
	json_end_object(json);

	json_begin_array(json, "libraries");
	for (string_id id = 0; id < string_set_count(&libraries); id++)
		json_string(json, NULL, string_set_text(&libraries, id));
	json_end_array(json);
}

static void write_threads(struct json *json, const struct profile *profile)
{
	json_begin_array(json, "threads");
	vector_for_each(thread, &profile->threads) {
		json_begin_object(json, NULL);
		json_string(json, "comm", thread->comm);
		json_unsigned(json, "tid", thread->tid);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_events(struct json *json, const struct page *page, const uint32_t *nodes)
{
	json_begin_array(json, "events");
	vector_for_each(event, &page->profile->events) {
		const size_t count =
			event->entries.count + (event->base ? event->base->entries.count : 0);

		if (!count)
			continue;
		json_begin_object(json, NULL);
		page_write_event(json, page, event, nodes);
		json_end_object(json);
		nodes += count;
	}
	json_end_array(json);
}

void page_write_profile(struct json *json, const struct page *page)
{
	const struct profile *profile = page->profile;
	CLEANUP(page_tree_fini) struct page_tree tree = { 0 };

	page_tree_build(&tree, profile);
	json_begin_object(json, "profile");
	write_functions(json, profile, &tree.sites);
	write_threads(json, profile);
	page_write_sites(json, profile, &tree.sites);
	json_begin_object(json, "nodes");
	page_write_column(json, "up", &tree.nodes, up);
	page_write_column(json, "site", &tree.nodes, site);
	json_end_object(json);
	/* A comparison needs the room for trees of its own. */
	vector_fini(&tree.nodes);
	write_events(json, page, tree.entry_nodes.items);
	json_end_object(json);
}
