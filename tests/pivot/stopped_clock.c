/* Preloaded into a process, this hides from its clocks any time for which it was stopped, as a laptop's sleep can. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* A running pivot reads the clock every second. */
#define LONGEST_GAP_SECONDS 5

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static time_t last_read, hidden;

int clock_gettime(clockid_t clock, struct timespec *time) {
    struct timespec now;
    pthread_mutex_lock(&lock);
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
    if (last_read && now.tv_sec - last_read > LONGEST_GAP_SECONDS) {
        hidden += now.tv_sec - last_read - 1;
    }
    last_read = now.tv_sec;
    int result = syscall(SYS_clock_gettime, clock, time);
    if (clock == CLOCK_MONOTONIC || clock == CLOCK_REALTIME || clock == CLOCK_BOOTTIME) {
        time->tv_sec -= hidden;
    }
    pthread_mutex_unlock(&lock);
    return result;
}
