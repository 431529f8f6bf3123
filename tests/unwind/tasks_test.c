/* Histories that a test cannot ask a real kernel for, such as the reuse of a pid. */
#include "tests/support/unit.h"

#include "unwind/tasks/tasks.h"

enum {
	CODE_ADDRESS = 0x1000
};

struct world {
	struct catalog catalog;
	struct search search;
	struct image_store *images;
	struct tasks tasks;
};

static int world_new(void **state)
{
	struct world *world = *state = xcalloc(1, sizeof *world);

	catalog_init(&world->catalog);
	world->images = image_store_new(&world->catalog, &world->search);
	tasks_init(&world->tasks, world->images, true);
	return 0;
}

static int world_free(void **state)
{
	struct world *world = *state;

	tasks_fini(&world->tasks);
	image_store_free(world->images);
	catalog_fini(&world->catalog);
	free(world);
	return 0;
}

static void happen(struct world *world, struct event event)
{
	tasks_follow(&world->tasks, &event);
}

static image_id run_program(struct world *world, uint32_t pid, const char *path)
{
	const struct image image = { IMAGE_FILE,
				     .path = catalog_intern_text(&world->catalog, path) };
	const struct mapping mapping = { CODE_ADDRESS, 0x1000, .path = path,
					 .image = catalog_intern_image(&world->catalog, &image) };

	happen(world, (struct event){ EVENT_EXEC, .task = { pid, pid } });
	happen(world, (struct event){ EVENT_RENAME, .task = { pid, pid, image.path } });
	happen(world, (struct event){ EVENT_MAP, .task = { pid, pid }, .mapping = mapping });
	return mapping.image;
}

static void start(struct world *world, uint32_t pid, uint32_t tid, uint32_t parent)
{
	happen(world,
	       (struct event){ EVENT_FORK, .task = { pid, tid }, .parent = { parent, parent } });
}

static void end(struct world *world, uint32_t pid, uint32_t tid)
{
	happen(world, (struct event){ EVENT_EXIT, .task = { pid, tid } });
}

static void run_short_processes(struct world *world, uint32_t count)
{
	for (uint32_t pid = 1000; pid < 1000 + count; pid++) {
		start(world, pid, pid, 1);
		run_program(world, pid, "/short");
		end(world, pid, pid);
	}
}

static image_id image_of(struct world *world, uint32_t pid, uint32_t tid)
{
	const struct thread *thread = tasks_thread(&world->tasks, &(struct task){ pid, tid });
	const struct region *region = space_find(thread->process->space, CODE_ADDRESS);

	return region ? region->image : 0;
}

static void a_reused_pid_has_nothing_of_its_last_owner(void **state)
{
	struct world *world = *state;
	const image_id shell = run_program(world, 1, "/shell");

	start(world, 7, 7, 1);
	run_program(world, 7, "/old");
	end(world, 7, 7);
	start(world, 7, 7, 1);
	/* The old owner's grace ends during these, and must not take the new one along. */
	run_short_processes(world, 2 * TASKS_EXIT_GRACE);
	assert_int_equal(image_of(world, 7, 7), shell);
	assert_string_equal(
		catalog_text(&world->catalog, tasks_comm(&world->tasks, &(struct task){ 7, 7 })),
		"/shell");
}

static void a_process_outlives_its_main_thread(void **state)
{
	struct world *world = *state;
	const image_id program = run_program(world, 7, "/program");

	start(world, 7, 8, 7);
	end(world, 7, 7);
	run_short_processes(world, 2 * TASKS_EXIT_GRACE);
	assert_int_equal(image_of(world, 7, 8), program);
}

static void ten_thousand_processes_leave_nothing_behind(void **state)
{
	struct world *world = *state;

	run_short_processes(world, 10000);
	assert_in_range(world->tasks.processes.count, 0, TASKS_EXIT_GRACE);
	assert_in_range(world->tasks.threads.count, 0, TASKS_EXIT_GRACE);
}

#define WORLD_TEST(name) cmocka_unit_test_setup_teardown(name, world_new, world_free)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(a_reused_pid_has_nothing_of_its_last_owner),
		WORLD_TEST(a_process_outlives_its_main_thread),
		WORLD_TEST(ten_thousand_processes_leave_nothing_behind),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
