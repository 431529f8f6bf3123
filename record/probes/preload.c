#include "record/probes/preload.h"

#include "arch/arch.h"
#include "base/file.h"
#include "base/lock.h"
#include "base/text.h"
#include "record/system/library.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define LIBRARY_VARIABLE "CGPROF_COUNT_LIBRARY"

/* One of the table's names, as the catalog knows it. */
struct known_name {
	bool is_read;
	uint32_t pid;
	string_id text;
	image_id image;
	bool has_listed;
	struct map wanted; /* the entries of the functions that match the glob */
};

struct preload {
	int table_fd;
	int library_fd; /* only where the loader cannot be given its path */
	struct count_table *table;
	size_t table_size;
	const char *glob;
	VECTOR(struct known_name) names;
	VECTOR(uint64_t) collected; /* by edge */
};

static char *find_library(struct error *error)
{
	return library_find("libcgprof-count.so", LIBRARY_VARIABLE, error);
}

bool preload_is_possible(const struct subject *subject, struct error *error)
{
	AUTO_FREE char *path = find_library(error);
	CLEANUP(elf_file_freep) struct elf_file *library = path ? elf_file_open(path, error) : NULL;

	if (!library)
		return false;
	if (!subject->binary)
		return true;

	const struct elf_file *file = binary_file(subject->binary);

	if (file->machine != library->machine || file->word_size != library->word_size ||
	    strstr(subject_loader(subject), "musl")) {
		error_set(error, "%s is built for another architecture or C library than %s",
			  subject->real_path, path);
		return error_remedy(error, "set " LIBRARY_VARIABLE " to one that matches");
	}
	if (subject->status.st_mode & (S_ISUID | S_ISGID) && geteuid() != subject->status.st_uid) {
		error_set(error, "%s is set-user-ID, so it loads no library", subject->real_path);
		return error_remedy(error, "count a plain copy of it");
	}
	return true;
}

static bool create_table(struct preload *preload, size_t size, struct error *error)
{
	preload->table_fd = memfd_create("cgprof-counts", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (preload->table_fd < 0 || ftruncate(preload->table_fd, (off_t)size) != 0 ||
	    fcntl(preload->table_fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) != 0)
		return error_set_system(error, errno, "cannot make the table of counts");

	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, preload->table_fd, 0);

	if (memory == MAP_FAILED)
		return error_set_system(error, errno, "cannot map the table of counts");
	preload->table = memory;
	preload->table_size = size;
	preload->table->version = COUNT_TABLE_VERSION;
	return true;
}

static void describe_subject(struct count_table *table, const struct subject *subject,
			     const struct patch_plan *plan)
{
	const struct stat *status = &subject->status;

	table->subject = (struct count_subject){
		.device = status->st_dev,
		.inode = status->st_ino,
		.modified_ns = (uint64_t)status->st_mtim.tv_sec * NS_PER_SECOND +
			       (uint64_t)status->st_mtim.tv_nsec,
		.code_address = plan->trampolines.address,
		.code_size = (uint32_t)plan->trampolines.code.size,
		.move_count = (uint32_t)plan->trampolines.moves.count,
		.patch_count = (uint32_t)plan->patches.count,
		.ignores_mcount =
			subject->binary && subject_imports(subject, "__cyg_profile_func_enter"),
	};
	if (!plan->patches.count)
		return;

	struct code_move *moves = (struct code_move *)(table->patches + plan->patches.count);

	memcpy(table->patches, plan->patches.items, plan->patches.count * sizeof *table->patches);
	memcpy(moves, plan->trampolines.moves.items, plan->trampolines.moves.count * sizeof *moves);
	memcpy(moves + plan->trampolines.moves.count, plan->trampolines.code.bytes,
	       plan->trampolines.code.size);
}

static void prepend_to_variable(const char *name, const char *value)
{
	const char *old = getenv(name);
	AUTO_FREE char *joined = xasprintf("%s%s%s", value, old ? ":" : "", old ? old : "");

	setenv(name, joined, true);
}

static bool set_environment(struct preload *preload, const struct subject *subject,
			    struct error *error)
{
	AUTO_FREE char *found = find_library(error);
	AUTO_FREE char *library =
		found ? library_path_for_loader(found, &preload->library_fd, error) : NULL;
	AUTO_FREE char *table = library_path_of_descriptor(preload->table_fd);

	if (!library)
		return false;
	setenv(COUNT_TABLE_VARIABLE, table, true);
	prepend_to_variable("LD_PRELOAD", library);
	if (subject->binary && subject_imports(subject, "__asan_init"))
		prepend_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
	return true;
}

struct preload *preload_new(const struct subject *subject, const struct patch_plan *plan,
			    const char *glob, struct error *error)
{
	struct preload *preload = xmalloc(sizeof *preload);
	const size_t size = sizeof(struct count_table) +
			    plan->patches.count * sizeof(struct code_patch) +
			    plan->trampolines.moves.count * sizeof(struct code_move) +
			    plan->trampolines.code.size;

	*preload = (struct preload){ .table_fd = -1, .library_fd = -1, .glob = glob };
	if (!create_table(preload, size, error) || !set_environment(preload, subject, error)) {
		preload_free(preload);
		return NULL;
	}
	describe_subject(preload->table, subject, plan);
	return preload;
}

void preload_free(struct preload *preload)
{
	if (!preload)
		return;
	if (preload->table)
		munmap(preload->table, preload->table_size);
	file_closep(&preload->table_fd);
	file_closep(&preload->library_fd);
	vector_for_each(name, &preload->names)
		map_fini(&name->wanted);
	vector_fini(&preload->names);
	vector_fini(&preload->collected);
	free(preload);
}

/* `number` is a name's index plus one. NULL if there is no such name yet. */
static struct known_name *read_name(struct preload *preload, struct image_store *images,
				    uint64_t number)
{
	if (!number || number > COUNT_NAME_LIMIT ||
	    !__atomic_load_n(&preload->table->names[number - 1].is_ready, __ATOMIC_ACQUIRE))
		return NULL;

	struct known_name *known = &preload->names.items[number - 1];

	if (known->is_read)
		return known;

	struct count_name name = preload->table->names[number - 1];
	struct mapping mapping = { .path = name.text, .device = name.device, .inode = name.inode };

	name.text[COUNT_NAME_SIZE - 1] = '\0';
	if (name.inode)
		image_store_identify(images, name.pid, &mapping);
	*known = (struct known_name){ true, name.pid,
				      catalog_intern_text(image_store_catalog(images), name.text),
				      mapping.image };
	return known;
}

void preload_follow_files(struct preload *preload, struct image_store *images)
{
	const uint32_t count = __atomic_load_n(&preload->table->name_count, __ATOMIC_RELAXED);

	vector_extend_to(&preload->names, COUNT_NAME_LIMIT);
	for (uint32_t number = 1; number <= MIN(count, COUNT_NAME_LIMIT); number++)
		read_name(preload, images, number);
}

static struct known_name *read_location(struct preload *preload, struct image_store *images,
					uint64_t location, struct frame *frame)
{
	struct known_name *file = read_name(
		preload, images, (location & ~LOCATION_IS_RETURN) >> LOCATION_OFFSET_BITS);

	if (!file)
		return NULL;
	frame->image = file->image;
	frame->offset = location & ((UINT64_C(1) << LOCATION_OFFSET_BITS) - 1);
	frame->flags = location & LOCATION_IS_RETURN ? FRAME_IS_RETURN : 0;
	if (arch_traits(catalog_image(image_store_catalog(images), file->image)->arch)->has_thumb &&
	    (frame->offset & 1)) {
		frame->offset--;
		frame->flags |= FRAME_IS_THUMB;
	}
	return file;
}

static void list_wanted(struct known_name *file, struct binary *binary, const char *glob)
{
	const struct search search = { 0 };
	CLEANUP(points_freep) struct points *points = points_new(binary, &search);
	CLEANUP(vector_fini) site_list functions = { 0 };

	points_list_functions(points, glob, &functions);
	vector_for_each(function, &functions)
		map_set(&file->wanted, function->address, true);
	file->has_listed = true;
}

static bool is_wanted(const struct preload *preload, struct image_store *images,
		      struct known_name *file, uint64_t offset)
{
	if (!preload->glob)
		return true;

	struct binary *binary = image_store_binary(images, file->image);
	struct function_bounds bounds;
	uint64_t address;

	if (!binary || !image_store_address(images, file->image, offset, &address) ||
	    !binary_function_bounds(binary, address, &bounds))
		return false;
	if (!file->has_listed)
		list_wanted(file, binary, preload->glob);
	return map_get(&file->wanted, bounds.start);
}

void preload_collect(struct preload *preload, struct image_store *images, counter_id counter,
		     struct edges *edges)
{
	const uint32_t claimed = __atomic_load_n(&preload->table->edge_count, __ATOMIC_RELAXED);
	const uint32_t count = MIN(claimed, COUNT_EDGE_LIMIT);

	preload_follow_files(preload, images);
	vector_extend_to(&preload->collected, count);
	for (uint32_t i = 0; i < count; i++) {
		const struct count_edge *shared = &preload->table->edges[i];
		const uint64_t calls = __atomic_load_n(&shared->calls, __ATOMIC_ACQUIRE);
		struct counted_edge edge = { .counter = counter };

		if (calls <= preload->collected.items[i])
			continue;

		struct known_name *file =
			read_location(preload, images, shared->callee, &edge.callee);
		const struct known_name *command = read_name(preload, images, shared->command);

		read_location(preload, images, shared->caller, &edge.caller);
		edge.pid = command ? command->pid : UINT32_MAX;
		edge.comm = command ? command->text : 0;
		if (file && is_wanted(preload, images, file, edge.callee.offset))
			edges_add(edges, &edge, calls - preload->collected.items[i]);
		preload->collected.items[i] = calls;
	}
}

bool preload_is_in_use(const struct preload *preload)
{
	return lock_is_shared_by_another(preload->table_fd, 0);
}

uint64_t preload_lost_calls(const struct preload *preload)
{
	return __atomic_load_n(&preload->table->lost_calls, __ATOMIC_RELAXED);
}

uint32_t preload_subject_starts(const struct preload *preload)
{
	return __atomic_load_n(&preload->table->subject_starts, __ATOMIC_RELAXED);
}
