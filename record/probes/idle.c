#include "record/probes/probes.h"

#include <poll.h>

struct idle_sampler {
	struct sampler sampler;
	bool is_finished;
};

static enum pull idle_next(struct source *source, struct event *event, struct error *error)
{
	(void)event, (void)error;
	return ((struct idle_sampler *)source)->is_finished ? PULL_END : PULL_WAIT;
}

static void idle_free(struct source *source)
{
	free(source);
}

static void idle_apply(struct sampler *sampler, enum sampling sampling)
{
	(void)sampler, (void)sampling;
}

static bool idle_wait(struct sampler *sampler, int wake_fd, uint64_t timeout_ns)
{
	(void)sampler;
	return sampler_poll(&(struct pollfd){ wake_fd, POLLIN }, 1, timeout_ns);
}

static void idle_finish(struct sampler *sampler)
{
	((struct idle_sampler *)sampler)->is_finished = true;
}

struct sampler *probes_idle_sampler_new(void)
{
	struct idle_sampler *idle = xcalloc(1, sizeof *idle);

	idle->sampler = (struct sampler){ { idle_next, idle_free },
					  .apply = idle_apply,
					  .wait = idle_wait,
					  .finish = idle_finish };
	return &idle->sampler;
}
