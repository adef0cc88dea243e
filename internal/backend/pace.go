package backend

import (
	"context"
	"time"
)

const (
	firstPoll   = 250 * time.Millisecond
	slowestPoll = 10 * time.Second
)

// Pace spaces the polls of a cloud: quick at first, for a short operation, and then as
// slowly as clouds ask. The zero value is ready.
type Pace struct {
	interval time.Duration
	next     time.Time
}

// Rest puts off the next poll, by at least what the server asked for.
func (p *Pace) Rest(asked time.Duration) {
	p.interval = min(max(2*p.interval, firstPoll), slowestPoll)
	p.next = time.Now().Add(max(p.interval, asked))
}

// Due reports whether it is time to poll.
func (p *Pace) Due() bool { return !time.Now().Before(p.next) }

// Wait sleeps until the next poll, and returns false if ctx ends first.
func (p *Pace) Wait(ctx context.Context) bool {
	p.Rest(0)
	return Sleep(ctx, time.Until(p.next))
}
