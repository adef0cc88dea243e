package backend

import (
	"context"
	"errors"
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
	if failure.Reason == Throttled {
		used, limit = &r.throttles, throttleRetries
	}
	if *used >= limit {
		return 0, false
	}
	backoff := min(firstBackoff<<*used, longestBackoff)
	*used++
	return max(failure.RetryAfter, wait.Jitter(backoff, 0.5)), true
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
