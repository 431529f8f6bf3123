/* Follows each disk request from its insertion into the queue, through its issue, to its end. */
#include "report/trace/timeline.h"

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
	disk->depth = depth;
	disk->depth_since = timeline->now;
	if (!timeline_selects_time(timeline, timeline->now))
		return;
	disk->deepest = MAX(disk->deepest, depth);
	series_set(&disk->depths, (struct series_point){ timeline->now, { depth } });
}

static bool is_selected(const struct timeline *timeline, const struct request *request)
{
	if (!timeline_selects_time(timeline, timeline->now))
		return false;
	if (!request)
		return !timeline->filters_threads && !timeline->options->filter.cpus.count;
	return timeline_selects_cpu(timeline, request->cpu) &&
	       timeline_selects_thread(timeline, request->owner);
}

static void take_back(struct timeline *timeline, struct disk *disk, struct request *request)
{
	if (request->is_issued)
		set_depth(timeline, disk, disk->depth - !!disk->depth);
	request->is_issued = false;
	request->time = timeline->now;
}

static void issue(struct timeline *timeline, const struct happening *happening, struct disk *disk,
		  struct request *request)
{
	const enum direction direction = direction_of(timeline, happening->event);

	if (request->is_issued)
		take_back(timeline, disk, request);
	else if (is_selected(timeline, request) && timeline->kind_counts[TRACE_BLOCK_INSERT])
		histogram_add(&disk->queueing, timeline->now - request->time);
	request->sectors = happening->event->block.sectors;
	if (!request->is_counted && direction != DIRECTION_OTHER &&
	    timeline_selects_time(timeline, timeline->now) &&
	    timeline_selects_cpu(timeline, request->cpu))
		request->owner->disk_bytes[direction] += (uint64_t)request->sectors * SECTOR_SIZE;
	request->is_issued = request->is_counted = true;
	request->time = timeline->now;
	set_depth(timeline, disk, disk->depth + 1);
}

static void complete(struct timeline *timeline, const struct happening *happening,
		     struct disk *disk, struct request *request)
{
	const struct trace_event *event = happening->event;
	const enum direction direction = direction_of(timeline, event);
	const uint32_t sectors = event->block.sectors;
	const bool selected = is_selected(timeline, request);

	if (happening->cpu)
		happening->cpu->has_completed_request = true;
	if (selected && direction != DIRECTION_OTHER)
		series_add(&disk->bytes, timeline->now, direction, (uint64_t)sectors * SECTOR_SIZE);
	/* A write that needed a flush ends a second time, with no sectors. */
	if (!request) {
		disk->requests[direction] += selected && sectors;
		return;
	}
	map_set(&timeline->requests, request_key(disk->device, event->block.sector, sectors), 0);

	const uint64_t rest_key = request_key(disk->device, event->block.sector + sectors, 1);

	if (sectors && sectors < request->sectors && !map_get(&timeline->requests, rest_key)) {
		request->sectors -= sectors;
		map_set_pointer(&timeline->requests, rest_key, request);
		return;
	}
	disk->requests[direction] += selected && request->is_issued;
	if (selected && request->is_issued &&
	    timeline_known_until(timeline, request->time) == timeline->now)
		histogram_add(&disk->latency, timeline->now - request->time);
	take_back(timeline, disk, request);
	free(request);
}

/* A request belongs to the thread that inserted it, since a worker often issues it. */
void requests_add(struct timeline *timeline, const struct happening *happening)
{
	const struct trace_event *event = happening->event;
	const uint64_t key =
		request_key(event->block.device, event->block.sector, event->block.sectors);
	struct disk *disk = find_disk(timeline, event->block.device);
	struct request *request = map_get_pointer(&timeline->requests, key);

	if (event->kind == TRACE_BLOCK_COMPLETE) {
		complete(timeline, happening, disk, request);
		return;
	}
	if (!request) {
		request = xcalloc(1, sizeof *request);
		*request =
			(struct request){ happening->thread, timeline->now, disk->device,
					  happening->cpu ? happening->cpu->number : CPU_UNKNOWN };
		map_set_pointer(&timeline->requests, key, request);
	}
	if (event->kind == TRACE_BLOCK_ISSUE)
		issue(timeline, happening, disk, request);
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
