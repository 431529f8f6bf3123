#include "image/naming/symbolize.h"

#include "arch/arch.h"
#include "base/parallel.h"
#include "base/sorted.h"
#include "base/text.h"
#include "image/kernel/running_kernel.h"
#include "image/naming/kernel.h"
#include "image/store/private.h"
#include "image/symbols/go_table.h"

enum {
	/* An image is worth a download if it has this fraction of the heaviest one's weight. */
	DOWNLOAD_WEIGHT_DIVISOR = 100
};

struct image_job {
	image_id image;
	uint64_t weight;
	struct naming naming;
};

struct symbolizer {
	struct image_store *store;
	const struct symbolize_options *options;
	VECTOR(struct image_job) jobs;
	struct map job_numbers; /* image -> index + 1 */
};

static struct image_job *find_job(const struct symbolizer *symbolizer, image_id image)
{
	const uint64_t number = map_get(&symbolizer->job_numbers, image);

	return number ? &symbolizer->jobs.items[number - 1] : NULL;
}

static void add_lookup(struct symbolizer *symbolizer, const struct frame *frame, size_t query,
		       uint64_t weight)
{
	if (!find_job(symbolizer, frame->image)) {
		vector_push(&symbolizer->jobs, (struct image_job){ .image = frame->image });
		map_set(&symbolizer->job_numbers, frame->image, symbolizer->jobs.count);
	}
	struct image_job *job = find_job(symbolizer, frame->image);

	job->weight += weight;
	vector_push(&job->naming.lookups,
		    (struct lookup){ .offset = frame_code_offset(frame),
				     .is_return = frame_code_offset(frame) != frame->offset,
				     .is_thumb = frame->flags & FRAME_IS_THUMB,
				     .query = query });
}

/* In order of arrival, so that the later of two holds. JIT code was named by time before. */
static void apply_stored_symbols(const struct symbolizer *symbolizer)
{
	const struct catalog *catalog = symbolizer->store->catalog;

	for (uint32_t number = 0; number < key_set_count(&catalog->symbols); number++) {
		const struct stored_symbol *symbol = catalog_symbol(catalog, number);
		struct image_job *job = find_job(symbolizer, symbol->image);

		if (!job || !symbol->name ||
		    catalog_image(catalog, symbol->image)->kind == IMAGE_JIT)
			continue;
		for (size_t i = sorted_count_below(&job->naming.lookups, symbol->offset);
		     i < job->naming.lookups.count; i++) {
			struct lookup *lookup = &job->naming.lookups.items[i];

			if (lookup->offset - symbol->offset >= symbol->size)
				break;
			lookup->function = catalog_text(catalog, symbol->name);
			lookup->function_offset = symbol->offset;
		}
	}
}

static bool lacks_names(const struct naming *naming)
{
	vector_for_each(lookup, &naming->lookups)
		if (!lookup->function)
			return true;
	return false;
}

/* The kernel may lay a module out otherwise than we did, which a stored name then shows. */
static void correct_address(const struct symbols *symbols, struct lookup *lookup)
{
	const uint64_t inside = lookup->offset - lookup->function_offset;
	const struct symbol *symbol = symbols_find(symbols, lookup->address);

	if (!symbol || symbol->address + inside == lookup->address)
		return;
	lookup->has_address = false;
	vector_for_each(other, &symbols->all) {
		if (text_equal(other->name, lookup->function)) {
			lookup->has_address = inside < other->size;
			lookup->address = other->address + inside;
			return;
		}
	}
}

static void read_symbols(struct image_store *store, struct image_job *job, struct binary *binary)
{
	const bool is_module = catalog_image(store->catalog, job->image)->kind == IMAGE_MODULE;

	vector_for_each(lookup, &job->naming.lookups) {
		lookup->has_address =
			image_store_address(store, job->image, lookup->offset, &lookup->address);
		if (lookup->has_address && lookup->function && is_module)
			correct_address(binary_symbols(binary), lookup);
		if (!lookup->has_address || lookup->function)
			continue;
		const struct symbol *symbol = symbols_find(binary_symbols(binary), lookup->address);
		uint64_t start = symbol ? symbol->address : 0;

		if (symbol || binary_unnamed_start(binary, lookup->address, &start))
			lookup->function_offset = lookup->offset - (lookup->address - start);
		lookup->function = symbol ? symbol->name : NULL;
	}
}

static void add_go_levels(struct naming *naming, const struct go_table *table, uint64_t address)
{
	for (struct level level; go_table_find_line(table, address, &level.file, &level.line);) {
		struct go_inlined_call call;
		const bool is_inlined = go_table_find_inlined(table, address, &call);

		level.function = is_inlined ? call.function : NULL;
		level.start_line =
			is_inlined ? call.start_line : go_table_start_line(table, address);
		vector_push(&naming->levels, level);
		if (!is_inlined)
			return;
		address = call.call_site;
	}
}

static void read_go_lines(struct naming *naming, const struct elf_file *file, bool inlines)
{
	struct go_table table;

	if (!go_table_open(&table, file))
		return;
	if (inlines)
		go_table_open_inlines(&table, file);
	vector_for_each(lookup, &naming->lookups) {
		if (!lookup->has_address)
			continue;
		lookup->first_level = naming->levels.count;
		add_go_levels(naming, &table, lookup->address);
		lookup->level_count = naming->levels.count - lookup->first_level;
	}
}

/* Stored names would hide that the file which the user gave was of no use. */
static void warn_of_given_file(struct image_store *store, struct image_job *job)
{
	const enum image_kind kind = catalog_image(store->catalog, job->image)->kind;
	const struct store_entry *entry = store_entry(store, job->image);
	const char *build_id = store_build(store, job->image).build_id;
	struct error warning;

	if (kind == IMAGE_KERNEL && entry->was_sought && store->search.vmlinux)
		error_set(&warning, "%s does not match the recorded kernel", store->search.vmlinux);
	else if (kind == IMAGE_MODULE && entry->saw_other_build && store->search.module_paths.count)
		error_set(&warning, "the module under --module-path is of another build");
	else
		return;
	if (text_equal(store_kernel_anchor(store, job->image), KERNEL_ANCHOR_NONE))
		error_remedy(&warning, "its addresses were hidden, so record as root");
	else if (*build_id)
		error_remedy(&warning, "give the file with build-ID %s", build_id);
	naming_warn(&job->naming, lacks_names(&job->naming) ? LOST_NAMES : LOST_LINES, &warning);
}

bool symbolize_is_system(const struct catalog *catalog, image_id id)
{
	const struct image *image = catalog_image(catalog, id);
	const char *path = catalog_text(catalog, image->path);

	return image->kind == IMAGE_KERNEL || image->kind == IMAGE_MODULE ||
	       image->kind == IMAGE_VDSO || text_starts_with(path, "/usr/lib") ||
	       text_starts_with(path, "/lib");
}

static bool wants_inlines(const struct symbolizer *symbolizer, const struct image_job *job)
{
	return symbolizer->options->inlines &&
	       !(symbolizer->options->no_system_inlines &&
		 symbolize_is_system(symbolizer->store->catalog, job->image));
}

static void name_kernel_helpers(const struct catalog *catalog, struct image_job *job)
{
	const struct image *image = catalog_image(catalog, job->image);

	if (!text_equal(catalog_text(catalog, image->path), HELPER_PAGE_PATH))
		return;
	vector_for_each(lookup, &job->naming.lookups) {
		const struct kernel_helper *helper =
			arch_find_helper(arch_traits(image->arch), lookup->offset);

		if (helper) {
			lookup->function = helper->name;
			lookup->function_offset = helper->offset;
		}
	}
}

static void name_image(void *context, size_t index)
{
	const struct symbolizer *symbolizer = context;
	struct image_store *store = symbolizer->store;
	struct image_job *job = &symbolizer->jobs.items[index];
	const enum image_kind kind = catalog_image(store->catalog, job->image)->kind;
	const struct symbolize_options *options = symbolizer->options;
	const bool inlines = wants_inlines(symbolizer, job);
	const bool wants_dwarf = inlines || options->lines;

	name_kernel_helpers(store->catalog, job);
	if ((kind == IMAGE_KERNEL || kind == IMAGE_MODULE) && lacks_names(&job->naming))
		naming_read_kallsyms(&job->naming, store, job->image);
	struct binary *binary = wants_dwarf || lacks_names(&job->naming)
					? image_store_binary(store, job->image)
					: NULL;

	if (!binary) {
		warn_of_given_file(store, job);
		return;
	}
	read_symbols(store, job, binary);
	if ((inlines || options->callees) && kind == IMAGE_FILE)
		naming_read_calls(&job->naming, binary);
	if (kind == IMAGE_FILE)
		naming_find_shared(&job->naming, binary);
	if (options->units && kind == IMAGE_FILE)
		naming_read_units(&job->naming, binary);
	if (options->callees)
		naming_read_dwarf(&job->naming, binary, DWARF_CALLEES);
	else if (wants_dwarf && binary_dwarf_file(binary))
		naming_read_dwarf(&job->naming, binary, inlines ? DWARF_INLINES : DWARF_LINES);
	else if (wants_dwarf)
		read_go_lines(&job->naming, binary_file(binary), options->inlines);
}

static bool is_worth_downloading(const struct symbolizer *symbolizer, const struct image_job *job)
{
	const enum image_kind kind = catalog_image(symbolizer->store->catalog, job->image)->kind;

	/* Lines alone do not justify the hundreds of megabytes of a kernel. */
	if (kind != IMAGE_FILE && kind != IMAGE_VDSO)
		return lacks_names(&job->naming) &&
		       !image_store_binary(symbolizer->store, job->image);
	return lacks_names(&job->naming) || wants_inlines(symbolizer, job) ||
	       symbolizer->options->lines;
}

static void download_and_rename(struct symbolizer *symbolizer)
{
	CLEANUP(downloader_fini) struct downloader downloader = { 0 };
	uint64_t heaviest = 0;

	progress_init(&downloader.progress, symbolizer->options->progress);
	vector_for_each(job, &symbolizer->jobs)
		heaviest = MAX(heaviest, job->weight);
	vector_for_each(job, &symbolizer->jobs) {
		if (job->weight < heaviest / DOWNLOAD_WEIGHT_DIVISOR ||
		    !is_worth_downloading(symbolizer, job) ||
		    !store_download(symbolizer->store, &downloader, job->image))
			continue;
		vector_for_each(lookup, &job->naming.lookups)
			if (lookup->has_address)
				*lookup = (struct lookup){ .offset = lookup->offset,
							   .is_return = lookup->is_return,
							   .is_thumb = lookup->is_thumb,
							   .query = lookup->query };
		name_image(symbolizer, (size_t)(job - symbolizer->jobs.items));
	}
}

static string_id intern_name(struct catalog *catalog, const char *name)
{
	return name ? string_set_intern_bytes(&catalog->strings, name,
					      strnlen(name, NAME_LENGTH_LIMIT - 1))
		    : 0;
}

static place_id intern_places(struct catalog *catalog, const struct naming *naming,
			      const struct lookup *lookup)
{
	place_id outer = 0;

	for (size_t i = MAX(lookup->level_count, 1); i--;) {
		const struct level level = lookup->level_count
						   ? naming->levels.items[lookup->first_level + i]
						   : (struct level){ 0 };
		const bool is_outermost = i + 1 >= lookup->level_count;
		const struct place place = {
			.function = intern_name(catalog, is_outermost && lookup->function
								 ? lookup->function
								 : level.function),
			.file = intern_name(catalog, level.file),
			.line = level.line,
			.start_line = level.start_line & INT32_MAX,
			.inlined_into = outer,
			.function_offset = lookup->function_offset,
			.unit = is_outermost ? intern_name(catalog, lookup->unit.file) : 0,
			.has_namesakes = is_outermost && lookup->unit.has_namesakes,
		};

		outer = catalog_intern_place(catalog, &place);
	}
	return outer;
}

/* It has no line, and takes its file from any frame that lies in the function. */
static place_id intern_called(struct catalog *catalog, const struct naming *naming,
			      const struct lookup *lookup)
{
	const size_t index = sorted_count_below(&naming->lookups, lookup->called_offset);
	const struct lookup *inside = &naming->lookups.items[MIN(index, naming->lookups.count - 1)];
	struct place place = { .function = intern_name(catalog, lookup->called),
			       .function_offset = lookup->called_offset,
			       .unit = intern_name(catalog, lookup->called_unit.file),
			       .has_namesakes = lookup->called_unit.has_namesakes };

	if (inside->function_offset == lookup->called_offset && inside->level_count)
		place.file = intern_name(
			catalog,
			naming->levels.items[inside->first_level + inside->level_count - 1].file);
	return catalog_intern_place(catalog, &place);
}

/* A ready-made place without its inlined functions, at the line that DWARF alone would give. */
static place_id without_inlines(struct catalog *catalog, const struct frame *frame)
{
	struct place place = *catalog_place(catalog, frame->place);

	/* A language's function keeps a line of its own. */
	if (frame_is_interpreted(catalog, frame))
		place = *catalog_outermost_place(catalog, frame->place);
	while (place.inlined_into) {
		const struct place *outer = catalog_place(catalog, place.inlined_into);

		place.function = outer->function;
		place.start_line = outer->start_line;
		place.unit = outer->unit;
		place.has_namesakes = outer->has_namesakes;
		place.inlined_into = outer->inlined_into;
	}
	return catalog_intern_place(catalog, &place);
}

static void print_warning(const struct catalog *catalog, const struct image_job *job)
{
	CLEANUP(buffer_fini) struct buffer name = { 0 };

	symbolize_append_image_name(&name, catalog, job->image);
	error_context(job->naming.warning, "%s of %s are missing", job->naming.lost,
		      buffer_text(&name));
	error_print(job->naming.warning);
}

static int compare_sizes(const void *left, const void *right)
{
	const struct image_job *a = left, *b = right;

	return a->naming.lookups.count != b->naming.lookups.count
		       ? COMPARE(b->naming.lookups.count, a->naming.lookups.count)
		       : COMPARE(a->image, b->image);
}

void symbolize_frames(struct image_store *store, const struct symbolize_options *options,
		      struct frame_query *queries, size_t count)
{
	struct symbolizer symbolizer = { store, options };
	struct catalog *catalog = store->catalog;

	for (size_t i = 0; i < count; i++) {
		const struct frame *frame = catalog_frame(catalog, queries[i].frame);

		queries[i].place =
			options->inlines ? frame->place : without_inlines(catalog, frame);
		if (!frame->place && frame->image)
			add_lookup(&symbolizer, frame, i, queries[i].weight);
	}
	/* No entry may move while the threads run. */
	store_entry(store, key_set_count(&catalog->images));
	vector_for_each(job, &symbolizer.jobs)
		sorted_sort(&job->naming.lookups);
	apply_stored_symbols(&symbolizer);
	map_fini(&symbolizer.job_numbers);
	vector_sort(&symbolizer.jobs, compare_sizes);
	parallel_for(symbolizer.jobs.count, name_image, &symbolizer);
	if (options->debuginfod && debuginfod_is_configured())
		download_and_rename(&symbolizer);
	vector_for_each(job, &symbolizer.jobs) {
		vector_for_each(lookup, &job->naming.lookups) {
			struct frame_query *query = &queries[lookup->query];

			query->place = intern_places(catalog, &job->naming, lookup);
			query->callee = options->callees ? intern_name(catalog, lookup->callee) : 0;
			if (lookup->called)
				query->called = intern_called(catalog, &job->naming, lookup);
		}
		if (job->naming.warning)
			print_warning(catalog, job);
		naming_fini(&job->naming);
	}
	vector_fini(&symbolizer.jobs);
}
