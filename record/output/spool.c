#include "record/output/spool.h"

#include "base/memory.h"

#include <pthread.h>
#include <signal.h>

struct job {
	struct job *next;
	enum job_kind kind;
	struct chunk chunk;
};

struct spool {
	struct sink *sink;
	pthread_t thread;
	bool running;
	struct error failure;

	pthread_mutex_t lock; /* over all below */
	pthread_cond_t changed;
	struct job *first, **end;
	struct spool_status status;
	bool closing;
};

struct spool *spool_new(struct sink *sink)
{
	struct spool *spool = xcalloc(1, sizeof *spool);

	spool->sink = sink;
	spool->end = &spool->first;
	pthread_mutex_init(&spool->lock, NULL);
	pthread_cond_init(&spool->changed, NULL);
	return spool;
}

static bool do_job(struct spool *spool, const struct job *job, size_t *written)
{
	CLEANUP(buffer_fini) struct buffer packed = { 0 };
	const struct buffer *bytes = &job->chunk.records;

	switch (job->kind) {
	case JOB_ROTATE:
		*written = FILE_HEADER_SIZE;
		return sink_rotate(spool->sink, &spool->failure);
	case JOB_RESTART:
		return sink_restart(spool->sink, &spool->failure);
	case JOB_CLOSE:
		return sink_close(spool->sink, &spool->failure);
	case JOB_PACK_AND_WRITE:
		chunk_pack(&job->chunk, &packed);
		bytes = &packed;
		break;
	case JOB_WRITE:
		break;
	}
	*written = bytes->size;
	return sink_write(spool->sink, bytes->bytes, bytes->size, &spool->failure);
}

static void drop_first_job(struct spool *spool)
{
	struct job *job = spool->first;

	spool->first = job->next;
	if (!spool->first)
		spool->end = &spool->first;
	spool->status.queued_bytes -= job->chunk.records.size;
	spool->status.queued_jobs--;
	chunk_fini(&job->chunk);
	free(job);
}

static void *work(void *argument)
{
	struct spool *spool = argument;

	pthread_mutex_lock(&spool->lock);
	while (spool->first || !spool->closing) {
		const struct job *job = spool->first;
		bool failed = spool->status.failed;
		size_t written = 0;

		if (!job) {
			pthread_cond_wait(&spool->changed, &spool->lock);
			continue;
		}
		pthread_mutex_unlock(&spool->lock);
		failed = failed || !do_job(spool, job, &written);
		pthread_mutex_lock(&spool->lock);
		spool->status.failed = failed;
		spool->status.written_bytes += failed ? 0 : written;
		if (job->kind == JOB_RESTART)
			spool->status.written_bytes = FILE_HEADER_SIZE;
		drop_first_job(spool);
	}
	pthread_mutex_unlock(&spool->lock);
	return NULL;
}

bool spool_start(struct spool *spool, struct error *error)
{
	sigset_t all, saved;

	spool->status.written_bytes = FILE_HEADER_SIZE;
	/* With SIGPIPE and SIGXFSZ blocked, a write on that thread fails instead of killing. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &saved);

	const int code = pthread_create(&spool->thread, NULL, work, spool);

	pthread_sigmask(SIG_SETMASK, &saved, NULL);
	spool->running = !code;
	if (!code)
		return true;
	error_set_system(error, code, "cannot start the thread that writes the recording");
	return error_remedy(error,
			    "raise the limit on processes (ulimit -u) or memory (ulimit -v)");
}

void spool_add(struct spool *spool, enum job_kind kind, struct chunk *chunk)
{
	struct job *job = xcalloc(1, sizeof *job);

	job->kind = kind;
	if (chunk) {
		job->chunk = *chunk;
		*chunk = (struct chunk){ 0 };
	}
	pthread_mutex_lock(&spool->lock);
	*spool->end = job;
	spool->end = &job->next;
	spool->status.queued_bytes += job->chunk.records.size;
	spool->status.queued_jobs++;
	pthread_cond_signal(&spool->changed);
	pthread_mutex_unlock(&spool->lock);
}

struct spool_status spool_status(struct spool *spool)
{
	pthread_mutex_lock(&spool->lock);

	const struct spool_status status = spool->status;

	pthread_mutex_unlock(&spool->lock);
	return status;
}

static void join(struct spool *spool)
{
	pthread_mutex_lock(&spool->lock);
	spool->closing = true;
	pthread_cond_signal(&spool->changed);
	pthread_mutex_unlock(&spool->lock);
	if (spool->running)
		pthread_join(spool->thread, NULL);
	spool->running = false;
}

bool spool_finish(struct spool *spool, struct error *error)
{
	join(spool);
	if (spool->status.failed)
		*error = spool->failure;
	return !spool->status.failed;
}

void spool_free(struct spool *spool)
{
	if (!spool)
		return;
	join(spool);
	while (spool->first)
		drop_first_job(spool);
	pthread_cond_destroy(&spool->changed);
	pthread_mutex_destroy(&spool->lock);
	free(spool);
}
