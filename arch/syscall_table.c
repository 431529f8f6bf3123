#include "arch/syscall_table.h"

#include "arch/display.h"

/* asm-generic/unistd.h, for 64 bits */
static const char generic_calls[] =
	"io_setup io_destroy io_submit io_cancel io_getevents setxattr lsetxattr fsetxattr "
	"getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr removexattr lremovexattr "
	"fremovexattr getcwd lookup_dcookie eventfd2 epoll_create1 epoll_ctl epoll_pwait dup dup3 "
	"fcntl inotify_init1 inotify_add_watch inotify_rm_watch ioctl ioprio_set ioprio_get flock "
	"mknodat mkdirat unlinkat symlinkat linkat renameat umount2 mount pivot_root nfsservctl "
	"statfs fstatfs truncate ftruncate fallocate faccessat chdir fchdir chroot fchmod "
	"fchmodat fchownat fchown openat close vhangup pipe2 quotactl getdents64 lseek read write "
	"readv writev pread64 pwrite64 preadv pwritev sendfile pselect6 ppoll signalfd4 vmsplice "
	"splice tee readlinkat newfstatat fstat sync fsync fdatasync sync_file_range "
	"timerfd_create timerfd_settime timerfd_gettime utimensat acct capget capset personality "
	"exit exit_group waitid set_tid_address unshare futex set_robust_list get_robust_list "
	"nanosleep getitimer setitimer kexec_load init_module delete_module timer_create "
	"timer_gettime timer_getoverrun timer_settime timer_delete clock_settime clock_gettime "
	"clock_getres clock_nanosleep syslog ptrace sched_setparam sched_setscheduler "
	"sched_getscheduler sched_getparam sched_setaffinity sched_getaffinity sched_yield "
	"sched_get_priority_max sched_get_priority_min sched_rr_get_interval restart_syscall kill "
	"tkill tgkill sigaltstack rt_sigsuspend rt_sigaction rt_sigprocmask rt_sigpending "
	"rt_sigtimedwait rt_sigqueueinfo rt_sigreturn setpriority getpriority reboot setregid "
	"setgid setreuid setuid setresuid getresuid setresgid getresgid setfsuid setfsgid times "
	"setpgid getpgid getsid setsid getgroups setgroups uname sethostname setdomainname "
	"getrlimit setrlimit getrusage umask prctl getcpu gettimeofday settimeofday adjtimex "
	"getpid getppid getuid geteuid getgid getegid gettid sysinfo mq_open mq_unlink "
	"mq_timedsend mq_timedreceive mq_notify mq_getsetattr msgget msgctl msgrcv msgsnd semget "
	"semctl semtimedop semop shmget shmctl shmat shmdt socket socketpair bind listen accept "
	"connect getsockname getpeername sendto recvfrom setsockopt getsockopt shutdown sendmsg "
	"recvmsg readahead brk munmap mremap add_key request_key keyctl clone execve mmap "
	"fadvise64 swapon swapoff mprotect msync mlock munlock mlockall munlockall mincore "
	"madvise remap_file_pages mbind get_mempolicy set_mempolicy migrate_pages move_pages "
	"rt_tgsigqueueinfo perf_event_open accept4 recvmmsg 260 wait4 prlimit64 fanotify_init "
	"fanotify_mark name_to_handle_at open_by_handle_at clock_adjtime syncfs setns sendmmsg "
	"process_vm_readv process_vm_writev kcmp finit_module sched_setattr sched_getattr "
	"renameat2 seccomp getrandom memfd_create bpf execveat userfaultfd membarrier mlock2 "
	"copy_file_range preadv2 pwritev2 pkey_mprotect pkey_alloc pkey_free statx io_pgetevents "
	"rseq kexec_file_load ";

/* Since Linux 5.1, a new call has one number everywhere. */
static const char shared_calls[] =
	"424 pidfd_send_signal io_uring_setup io_uring_enter io_uring_register open_tree "
	"move_mount fsopen fsconfig fsmount fspick pidfd_open clone3 close_range openat2 "
	"pidfd_getfd faccessat2 process_madvise epoll_pwait2 mount_setattr quotactl_fd "
	"landlock_create_ruleset landlock_add_rule landlock_restrict_self memfd_secret "
	"process_mrelease futex_waitv set_mempolicy_home_node cachestat fchmodat2 "
	"map_shadow_stack futex_wake futex_wait futex_requeue statmount listmount "
	"lsm_get_self_attr lsm_set_self_attr lsm_list_modules mseal setxattrat getxattrat "
	"listxattrat removexattrat open_tree_attr ";

static void load(struct syscall_table *table, const char *words)
{
	uint64_t number = 0;

	for (size_t length; (length = strcspn(words, " ")); words += length + 1) {
		if (*words >= '0' && *words <= '9')
			number = strtoul(words, NULL, 10);
		else
			map_set(&table->numbers, number++,
				string_set_intern_bytes(&table->names, words, length));
	}
}

void syscall_table_init(struct syscall_table *table, enum arch_id arch)
{
	const struct arch_display *display = arch_display_by_id(arch);

	*table = (struct syscall_table){ 0 };
	if (display && display->has_generic_calls)
		load(table, generic_calls);
	if (display)
		load(table, display->system_calls);
	load(table, shared_calls);
}

void syscall_table_fini(struct syscall_table *table)
{
	string_set_fini(&table->names);
	map_fini(&table->numbers);
}

const char *syscall_table_name(const struct syscall_table *table, uint32_t number)
{
	const string_id name = (string_id)map_get(&table->numbers, number);

	return name ? string_set_text(&table->names, name) : NULL;
}
