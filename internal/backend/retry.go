package backend

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	firstBackoff      = 100 * time.Millisecond
	longestBackoff    = 5 * time.Second
	longestRetryAfter = time.Minute
	// A server that throttles is healthy and will get to us, so it earns more
	// patience than one that fails.
	failureRetries  = 5
	throttleRetries = 10
	// A refusal that looks like a running operation may be final.
	busyRetries = 3
)

// Retries bounds and spaces the repeats of one request. The zero value is ready.
type Retries struct {
	failures, throttles int
}

// Wait sleeps until the request that failed with err may be sent again. It
// returns false when the retries are used up or ctx ends.
func (r *Retries) Wait(ctx context.Context, err error) bool {
	delay, again := r.next(err)
	return again && Sleep(ctx, delay)
}

func (r *Retries) next(err error) (delay time.Duration, again bool) {
	failure, ok := errors.AsType[*Error](err)
	if !ok || failure.RetryAfter > longestRetryAfter {
		return 0, false
	}
	used, limit := &r.failures, failureRetries
	switch failure.Reason {
	case Throttled:
		used, limit = &r.throttles, throttleRetries
	case Busy:
		limit = busyRetries
	}
	if *used >= limit {
		return 0, false
	}
	backoff := min(firstBackoff<<*used, longestBackoff)
	*used++
	return max(failure.RetryAfter, wait.Jitter(backoff, 0.5)), true
}

// RetryAfter returns how long a response asks the client to wait, if it does.
func RetryAfter(response *http.Response) time.Duration {
	header := response.Header.Get("Retry-After")
	if header == "" {
		return 0
	}
	if seconds, err := strconv.ParseInt(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if moment, err := http.ParseTime(header); err == nil {
		return time.Until(moment)
	}
	return 0
}

// Read repeats a request that changes nothing while its failure may pass. An
// unreachable server is usually a wrong address, of which the user should hear at once.
func Read[T any](ctx context.Context, request func() (T, error)) (T, error) {
	var retries Retries
	for {
		answer, err := request()
		if reason := ReasonOf(err); (reason != Throttled && reason != Uncertain) || !retries.Wait(ctx, err) {
			return answer, err
		}
	}
}

// Sleep waits for delay, and returns false if ctx ends first.
func Sleep(ctx context.Context, delay time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(delay):
		return true
	}
}
