#include "unwind/rules/objects.h"

#include "base/text.h"
#include "unwind/rules/choice.h"
#include "unwind/walk/live.h"

enum {
	OPEN_OBJECT_LIMIT = 128,
	JIT_WINDOW_BEFORE = 4096,
	JIT_WINDOW_SIZE = 12288,
	LONGEST_CALL = 16,
};

struct objects {
	struct image_store *images;
	VECTOR(struct object *) open; /* the most recently used first */
	uint8_t jit_window[JIT_WINDOW_SIZE];
};

struct objects *objects_new(struct image_store *images)
{
	struct objects *objects = xcalloc(1, sizeof *objects);

	objects->images = images;
	return objects;
}

void objects_free(struct objects *objects)
{
	if (!objects)
		return;
	vector_for_each(object, &objects->open)
		object_free(*object);
	vector_fini(&objects->open);
	free(objects);
}

void objects_release_pages(struct objects *objects)
{
	vector_for_each(object, &objects->open) {
		if ((*object)->has_resident_pages)
			elf_file_release_pages((*object)->file);
		(*object)->has_resident_pages = false;
	}
}

static struct object *open_object(struct objects *objects, const struct code_point *point)
{
	size_t index = 0;

	while (index < objects->open.count && objects->open.items[index]->image != point->image)
		index++;
	if (index == objects->open.count) {
		struct binary *binary = image_store_binary(objects->images, point->image);

		if (!binary || binary_file(binary)->arch != point->arch->id)
			return NULL;
		if (index == OPEN_OBJECT_LIMIT) {
			elf_file_release_pages(objects->open.items[--index]->file);
			object_free(objects->open.items[index]);
			objects->open.count--;
		}
		vector_push(&objects->open, object_new(point->image, binary, point->arch));
	}

	struct object *object = objects->open.items[index];

	memmove(objects->open.items + 1, objects->open.items, index * sizeof object);
	objects->open.items[0] = object;
	object->has_resident_pages = true;
	return object->arch == point->arch ? object : NULL;
}

/* The code is empty where the process is gone, as it always is in a report. */
static struct site jit_site(struct objects *objects, const struct code_point *point, size_t before,
			    size_t size)
{
	struct site site = code_point_site(point, point->offset);
	const size_t in_page = (size_t)(point->offset % SMALLEST_PAGE);

	site.is_jit = true;
	site.code = (struct code){ objects->jit_window, 0, point->offset - before };
	if (!point->tid)
		return site;
	site.code.size = live_read(point->tid, site.code.address, objects->jit_window, size);
	if (!site.code.size && in_page < before) {
		/* The page before may not be mapped. */
		site.code.address = point->offset - in_page;
		site.code.size =
			live_read(point->tid, site.code.address, objects->jit_window, size);
	}
	return site;
}

static bool is_jit(const struct objects *objects, image_id image)
{
	return catalog_image(image_store_catalog(objects->images), image)->kind == IMAGE_JIT;
}

static bool is_helper_page(const struct objects *objects, image_id image)
{
	const struct catalog *catalog = image_store_catalog(objects->images);

	return text_equal(catalog_text(catalog, catalog_image(catalog, image)->path),
			  HELPER_PAGE_PATH);
}

static enum finding find_helper_rule(const struct code_point *point, struct rule *rule)
{
	const struct kernel_helper *helper = arch_find_helper(point->arch, point->offset);

	*rule = (struct rule){ .source = RULE_FROM_INSTRUCTIONS,
			       .cfa = recover_sum(point->arch->sp, 0),
			       .pc = recover_sum(point->arch->link, 0) };
	return helper && point->offset - helper->offset < helper->leaf_size ? FOUND_RULE
									    : FOUND_NO_RULE;
}

enum finding objects_find_rule(struct objects *objects, const struct code_point *point,
			       struct string_set *expressions, struct rule *rule,
			       struct reach *reach)
{
	struct rule_query query = {
		.arch = point->arch,
		.ignores_tables = point->ignores_tables,
		.expressions = expressions,
	};

	if (is_jit(objects, point->image)) {
		query.site = jit_site(objects, point, JIT_WINDOW_BEFORE, JIT_WINDOW_SIZE);

		const enum finding finding = rule_choose(&query, rule, reach);

		if (finding == FOUND_RULE && !query.site.code.size)
			rule->flags |= RULE_IS_ASSUMED;
		return finding;
	}
	query.object = open_object(objects, point);
	if (!query.object)
		return is_helper_page(objects, point->image) ? find_helper_rule(point, rule)
							     : FOUND_NO_IMAGE;
	if (!object_site(query.object, point, &query.site))
		return FOUND_NO_RULE;
	return rule_choose(&query, rule, reach);
}

bool objects_find_site(struct objects *objects, const struct code_point *point, struct site *site)
{
	struct object *object = is_jit(objects, point->image) ? NULL : open_object(objects, point);

	if (!object || !object_site(object, point, site))
		return false;
	object_add_function(object, site);
	return true;
}

enum call_check objects_check_call(struct objects *objects, const struct code_point *point)
{
	struct site site;

	if (is_jit(objects, point->image)) {
		site = jit_site(objects, point, LONGEST_CALL, LONGEST_CALL);
		if (!site.code.size)
			return CALL_UNREADABLE;
	} else {
		struct object *object = open_object(objects, point);

		if (!object)
			return CALL_UNREADABLE;
		if (!object_site(object, point, &site))
			return CALL_ABSENT;
	}
	return point->arch->follows_call(&site.code, site.address, point->is_thumb) ? CALL_PRESENT
										    : CALL_ABSENT;
}

bool objects_follows_exec_call(struct objects *objects, const struct code_point *point)
{
	const struct code *call = &point->arch->exec_call;
	struct object *object = is_jit(objects, point->image) ? NULL : open_object(objects, point);
	struct site site;

	if (!call->size || !object || !object_site(object, point, &site))
		return false;

	const uint64_t start = site.address - call->size;

	return code_contains(&site.code, start) && code_contains(&site.code, site.address - 1) &&
	       memcmp(site.code.bytes + (start - site.code.address), call->bytes, call->size) == 0;
}
