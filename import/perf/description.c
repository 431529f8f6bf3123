#include "import/perf/description.h"

#include "arch/arch.h"
#include "base/text.h"
#include "libsample/facts.h"

void description_init(struct description *description, struct catalog *catalog, bool big_endian)
{
	*description = (struct description){
		.catalog = catalog,
		.notices.catalog = catalog,
		.decoder = perf_decoder_new(catalog, ARCH_UNKNOWN, big_endian),
		.big_endian = big_endian,
	};
	event_queue_add_number(&description->notices, FACT_BIG_ENDIAN, big_endian);
	event_queue_add_text(&description->notices, FACT_RECORDER, "perf");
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
	event_queue_fini(&description->notices);
}

void description_set_arch(struct description *description, const char *name)
{
	const struct arch *arch = arch_by_name(name);

	description->knows_arch = *name;
	description->precise_samples_skid = arch && arch->kernel.precise_samples_skid;
	event_queue_add_text(&description->notices, FACT_ARCH, arch ? arch->name : name);
	if (arch)
		perf_decoder_set_kernel(description->decoder, arch->id);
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
