#include "record/output/write_queue.h"

#include "base/memory.h"

#include <pthread.h>
#include <signal.h>

struct job {
	struct job *next;
	enum job_kind kind;
	struct chunk chunk;
};

struct write_queue {
	struct sink *sink;
	pthread_t thread;
	bool running;
	struct error failure;

	pthread_mutex_t lock; /* over all below */
	pthread_cond_t changed;
	struct job *first, **end;
	struct write_queue_status status;
	bool closing;
};

struct write_queue *write_queue_new(struct sink *sink)
{
	struct write_queue *queue = xcalloc(1, sizeof *queue);

	queue->sink = sink;
	queue->end = &queue->first;
	pthread_mutex_init(&queue->lock, NULL);
	pthread_cond_init(&queue->changed, NULL);
	return queue;
}

static bool do_job(struct write_queue *queue, const struct job *job, size_t *written)
{
	CLEANUP(buffer_fini) struct buffer packed = { 0 };
	const struct buffer *bytes = &job->chunk.records;

	switch (job->kind) {
	case JOB_ROTATE:
		*written = FILE_HEADER_SIZE;
		return sink_rotate(queue->sink, &queue->failure);
	case JOB_RESTART:
		return sink_restart(queue->sink, &queue->failure);
	case JOB_FORGET:
		sink_forget_oldest(queue->sink);
		return true;
	case JOB_SAVE:
		return sink_save(queue->sink, written, &queue->failure);
	case JOB_CLOSE:
		return sink_close(queue->sink, &queue->failure);
	case JOB_PACK_AND_WRITE:
		chunk_pack(&job->chunk, &packed);
		bytes = &packed;
		break;
	case JOB_WRITE:
		break;
	}
	*written = bytes->size;
	return sink_write(queue->sink, bytes->bytes, bytes->size, &queue->failure);
}

static void drop_first_job(struct write_queue *queue)
{
	struct job *job = queue->first;

	queue->first = job->next;
	if (!queue->first)
		queue->end = &queue->first;
	queue->status.queued_bytes -= job->chunk.records.size;
	queue->status.queued_jobs--;
	chunk_fini(&job->chunk);
	free(job);
}

static void *work(void *argument)
{
	struct write_queue *queue = argument;

	pthread_mutex_lock(&queue->lock);
	while (queue->first || !queue->closing) {
		const struct job *job = queue->first;
		bool failed = queue->status.failed;
		size_t written = 0;

		if (!job) {
			pthread_cond_wait(&queue->changed, &queue->lock);
			continue;
		}
		pthread_mutex_unlock(&queue->lock);
		failed = failed || !do_job(queue, job, &written);
		pthread_mutex_lock(&queue->lock);
		queue->status.failed = failed;
		queue->status.written_bytes += failed ? 0 : written;
		if (job->kind == JOB_SAVE)
			queue->status.saved_bytes = written;
		if (job->kind == JOB_RESTART)
			queue->status.written_bytes = FILE_HEADER_SIZE;
		if (job->kind == JOB_ROTATE || job->kind == JOB_RESTART) {
			queue->status.file_number++;
			queue->status.file_identity = sink_identity(queue->sink);
		}
		drop_first_job(queue);
	}
	pthread_mutex_unlock(&queue->lock);
	return NULL;
}

bool write_queue_start(struct write_queue *queue, struct error *error)
{
	sigset_t all, saved;

	queue->status.written_bytes = FILE_HEADER_SIZE;
	queue->status.file_identity = sink_identity(queue->sink);
	/* With SIGPIPE and SIGXFSZ blocked, a write on that thread fails instead of killing. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &saved);

	const int code = pthread_create(&queue->thread, NULL, work, queue);

	pthread_sigmask(SIG_SETMASK, &saved, NULL);
	queue->running = !code;
	if (!code)
		return true;
	error_set_system(error, code, "cannot start the thread that writes the recording");
	return error_remedy(error,
			    "raise the limit on processes (ulimit -u) or memory (ulimit -v)");
}

void write_queue_add(struct write_queue *queue, enum job_kind kind, struct chunk *chunk)
{
	struct job *job = xcalloc(1, sizeof *job);

	job->kind = kind;
	if (chunk) {
		job->chunk = *chunk;
		*chunk = (struct chunk){ 0 };
	}
	pthread_mutex_lock(&queue->lock);
	*queue->end = job;
	queue->end = &job->next;
	queue->status.queued_bytes += job->chunk.records.size;
	queue->status.queued_jobs++;
	pthread_cond_signal(&queue->changed);
	pthread_mutex_unlock(&queue->lock);
}

struct write_queue_status write_queue_status(struct write_queue *queue)
{
	pthread_mutex_lock(&queue->lock);

	const struct write_queue_status status = queue->status;

	pthread_mutex_unlock(&queue->lock);
	return status;
}

static void join(struct write_queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	queue->closing = true;
	pthread_cond_signal(&queue->changed);
	pthread_mutex_unlock(&queue->lock);
	if (queue->running)
		pthread_join(queue->thread, NULL);
	queue->running = false;
}

bool write_queue_finish(struct write_queue *queue, struct error *error)
{
	join(queue);
	if (queue->status.failed)
		*error = queue->failure;
	return !queue->status.failed;
}

void write_queue_free(struct write_queue *queue)
{
	if (!queue)
		return;
	join(queue);
	while (queue->first)
		drop_first_job(queue);
	pthread_cond_destroy(&queue->changed);
	pthread_mutex_destroy(&queue->lock);
	free(queue);
}
