#include "import/perf/description.h"

#include "base/text.h"
#include "libsample/facts.h"

void description_init(struct description *description, struct catalog *catalog, bool big_endian)
{
	*description = (struct description){
		.catalog = catalog,
		.decoder = perf_decoder_new(catalog, ARCH_UNKNOWN, big_endian),
		.big_endian = big_endian,
	};
	description_add_number(description, FACT_BIG_ENDIAN, big_endian);
	description_add_text(description, FACT_RECORDER, "perf");
}

void description_fini(struct description *description)
{
	perf_decoder_free(description->decoder);
	vector_fini(&description->events);
	map_fini(&description->event_by_id);
	map_fini(&description->name_uses);
	map_fini(&description->names_by_config);
	map_fini(&description->formats_by_config);
	map_fini(&description->build_ids);
	vector_fini(&description->news);
}

static const char *keep_text(struct description *description, const char *text)
{
	return catalog_text(description->catalog, catalog_intern_text(description->catalog, text));
}

static void add_fact(struct description *description, struct fact fact)
{
	vector_push(&description->news, (struct event){ EVENT_FACT, 0, CPU_UNKNOWN, .fact = fact });
}

void description_add_text(struct description *description, const char *key, const char *text)
{
	if (*text)
		add_fact(description, (struct fact){ key, keep_text(description, text) });
}

void description_add_number(struct description *description, const char *key, uint64_t number)
{
	add_fact(description, (struct fact){ key, "", number });
}

void description_warn(struct description *description, const char *format, ...)
{
	CLEANUP(buffer_fini) struct buffer text = { 0 };
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(&text, format, arguments);
	va_end(arguments);
	vector_push(&description->news,
		    (struct event){ EVENT_WARNING, 0, CPU_UNKNOWN,
				    .warning = keep_text(description, buffer_text(&text)) });
}

/* The offset is the address of the kernel's first symbol. Old versions start far below that. */
static void trim_kernel_mapping(struct mapping *mapping)
{
	const uint64_t excess = mapping->offset - mapping->start;

	if (mapping->offset > mapping->start && excess < mapping->length) {
		mapping->start += excess;
		mapping->length -= excess;
	}
}

void description_complete_mapping(const struct description *description, struct mapping *mapping)
{
	struct catalog *catalog = description->catalog;
	string_id id = description->kernel_build_id;

	if (mapping->in_kernel && text_starts_with(mapping->path, "[kernel.kallsyms"))
		trim_kernel_mapping(mapping);
	else
		id = (string_id)map_get(&description->build_ids,
					catalog_intern_text(catalog, mapping->path));
	if (id && !mapping->build_id)
		mapping->build_id = catalog_text(catalog, id);
}
