/* Follows each disk request from its insertion into the queue, through its issue, to its end. */
#include "report/trace/timeline/timeline.h"

enum {
	SECTOR_SIZE = 512,
	MINOR_BITS = 20,
};

static struct disk *find_disk(struct timeline *timeline, uint32_t device)
{
	if (!map_get(&timeline->disk_index, device)) {
		vector_push(&timeline->disks, (struct disk){ device });
		map_set(&timeline->disk_index, device, timeline->disks.count);
	}
	return &timeline->disks.items[map_get(&timeline->disk_index, device) - 1];
}

struct number_text disk_name(const struct disk *disk)
{
	struct number_text name;

	snprintf(name.text, sizeof name.text, "%u:%u", disk->device >> MINOR_BITS,
		 disk->device % (1u << MINOR_BITS));
	return name;
}

/* A flush has no sectors, and no agreed first one. */
static uint64_t request_key(uint32_t device, uint64_t sector, uint32_t sectors)
{
	return hash_u64(device) ^ (sectors ? sector : UINT64_MAX);
}

static enum direction direction_of(const struct timeline *timeline, const struct trace_event *event)
{
	const char *rwbs = catalog_text(timeline->catalog, event->block.rwbs);

	if (event->block.sectors && strchr(rwbs, 'W'))
		return DIRECTION_WRITE;
	return event->block.sectors && strchr(rwbs, 'R') ? DIRECTION_READ : DIRECTION_OTHER;
}

static void set_depth(struct timeline *timeline, struct disk *disk, uint64_t depth)
{
	const uint64_t time = timeline_overlap(timeline, disk->depth_since, timeline->now);

	disk->depth_time += (double)disk->depth * (double)time;
	disk->busy_time += disk->depth ? time : 0;
	if (time)
		disk->deepest = MAX(disk->deepest, disk->depth);
	if (timeline_selects_time(timeline, timeline->now))
		disk->deepest = MAX(disk->deepest, depth);
	disk->depth = depth;
	disk->depth_since = timeline->now;
	timeline_set_level(timeline, &disk->depths, depth);
}

static void enter(struct timeline *timeline, const struct disk_entry *entry)
{
	struct disk *disk = find_disk(timeline, entry->device);

	if (entry->owner ? !timeline_selects_thread(timeline, entry->owner)
			 : timeline->filters_threads)
		return;
	if (entry->figure == DISK_BYTES)
		series_add(&disk->bytes, entry->time, entry->direction, entry->amount);
	else if (entry->figure == DISK_REQUESTS)
		disk->requests[entry->direction] += entry->amount;
	else
		histogram_add(entry->figure == DISK_LATENCY ? &disk->latency : &disk->queueing,
			      entry->amount);
}

/* `request` is NULL for one whose start is not in the trace. */
static void count(struct timeline *timeline, const struct trace_event *event,
		  const struct request *request, enum disk_figure figure, uint64_t amount)
{
	const struct disk_entry entry = {
		.owner = request ? request->owner : NULL,
		.time = timeline->now,
		.amount = amount,
		.device = event->block.device,
		.figure = (uint8_t)figure,
		.direction = (uint8_t)direction_of(timeline, event),
	};

	if (!timeline_selects_time(timeline, timeline->now) ||
	    (request ? !timeline_selects_cpu(timeline, request->cpu)
		     : timeline->options->filter->cpus.count > 0))
		return;
	if (timeline->options->filter->comms.count)
		vector_push(&timeline->disk_entries, entry);
	else
		enter(timeline, &entry);
}

static void take_back(struct timeline *timeline, struct disk *disk, struct request *request)
{
	if (request->is_issued)
		set_depth(timeline, disk, disk->depth - !!disk->depth);
	request->is_issued = false;
	request->time = timeline->now;
}

static void issue(struct timeline *timeline, const struct timeline_event *input, struct disk *disk,
		  struct request *request)
{
	const enum direction direction = direction_of(timeline, input->event);

	if (request->is_issued)
		take_back(timeline, disk, request);
	else if (timeline->kind_counts[TRACE_BLOCK_INSERT])
		count(timeline, input->event, request, DISK_QUEUEING,
		      timeline->now - request->time);
	request->sectors = input->event->block.sectors;
	if (!request->is_counted && direction != DIRECTION_OTHER &&
	    timeline_selects_time(timeline, timeline->now) &&
	    timeline_selects_cpu(timeline, request->cpu))
		request->owner->disk_bytes[direction] += (uint64_t)request->sectors * SECTOR_SIZE;
	request->is_issued = request->is_counted = true;
	request->time = timeline->now;
	set_depth(timeline, disk, disk->depth + 1);
}

static void complete(struct timeline *timeline, const struct timeline_event *input,
		     struct disk *disk, struct request *request)
{
	const struct trace_event *event = input->event;
	const uint32_t sectors = event->block.sectors;

	if (input->cpu)
		input->cpu->has_completed_request = true;
	if (direction_of(timeline, event) != DIRECTION_OTHER)
		count(timeline, event, request, DISK_BYTES, (uint64_t)sectors * SECTOR_SIZE);
	/* A write that needed a flush ends a second time, with no sectors. */
	if (!request) {
		count(timeline, event, NULL, DISK_REQUESTS, sectors > 0);
		return;
	}
	map_set(&timeline->requests, request_key(disk->device, event->block.sector, sectors), 0);

	const uint64_t rest_key = request_key(disk->device, event->block.sector + sectors, 1);

	if (sectors && sectors < request->sectors && !map_get(&timeline->requests, rest_key)) {
		request->sectors -= sectors;
		map_set_pointer(&timeline->requests, rest_key, request);
		return;
	}
	count(timeline, event, request, DISK_REQUESTS, request->is_issued);
	if (request->is_issued && timeline_known_until(timeline, request->time) == timeline->now)
		count(timeline, event, request, DISK_LATENCY, timeline->now - request->time);
	take_back(timeline, disk, request);
	free(request);
}

/* A request belongs to the thread that inserted it, since a worker often issues it. */
void requests_add(struct timeline *timeline, const struct timeline_event *input)
{
	const struct trace_event *event = input->event;
	const uint64_t key =
		request_key(event->block.device, event->block.sector, event->block.sectors);
	struct disk *disk = find_disk(timeline, event->block.device);
	struct request *request = map_get_pointer(&timeline->requests, key);

	if (event->kind == TRACE_BLOCK_COMPLETE) {
		complete(timeline, input, disk, request);
		return;
	}
	if (!request) {
		request = xcalloc(1, sizeof *request);
		*request = (struct request){ input->thread, timeline->now, disk->device,
					     input->cpu ? input->cpu->number : CPU_UNKNOWN };
		map_set_pointer(&timeline->requests, key, request);
	}
	if (event->kind == TRACE_BLOCK_ISSUE)
		issue(timeline, input, disk, request);
	else
		take_back(timeline, disk, request);
}

void requests_forget(struct timeline *timeline)
{
	const struct map_entry *entry;

	for (size_t position = 0; (entry = map_next(&timeline->requests, &position));) {
		struct request *request = map_entry_pointer(entry);

		take_back(timeline, find_disk(timeline, request->device), request);
		free(request);
	}
	map_fini(&timeline->requests);
}

void requests_finish(struct timeline *timeline)
{
	requests_forget(timeline);
	vector_for_each(entry, &timeline->disk_entries)
		enter(timeline, entry);
}
