package change

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/backend"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/document"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/history"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/patch"
)

// outageAfter is how many objects in a row may use up their retries before the
// rest are spared the same wait.
const outageAfter = 16

// Why a step was not sent.
var (
	ErrInterrupted = errors.New("interrupted")
	ErrOutage      = fmt.Errorf("stopped after the server failed for %d objects in a row", outageAfter)
)

// Result is what came of a step.
type Result struct {
	// Step is the plan that was sent last.
	*Step
	Outcome history.Outcome
	// Changed holds the values from the server's answer.
	Changed []patch.Field
	// Stored is the server's answer. It is dropped unless something needs it.
	Stored *document.Document
	// LateWarnings are those that the plan did not have.
	LateWarnings []string
	Failure      error
	At           time.Time
}

// Succeeded reports whether the object is as the step wanted it.
func (r *Result) Succeeded() bool {
	return r.Outcome == history.Applied || r.Outcome == history.Unchanged
}

// Sender sends steps.
type Sender struct {
	Concurrency int
	DryRun      bool
	// KeepStored keeps every answer, for printing.
	KeepStored bool
	// Record is nil when no history is kept.
	Record *Record
	// Progress, which is optional, is called after each write, from any goroutine.
	Progress func()
}

// Send returns a result for each step, in order. When ctx ends it starts no more
// requests, but lets those in flight finish, so that their outcome is known.
func (s Sender) Send(ctx context.Context, steps []*Step) []*Result {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var failuresInARow atomic.Int32
	results := make([]*Result, len(steps))
	inParallel(len(steps), s.Concurrency, func(i int) {
		step := steps[i]
		if step.Action == "" {
			results[i] = &Result{Step: step, Outcome: history.Unchanged, Stored: step.Current}
			return
		}
		result := (&delivery{sender: s, planned: step, step: step}).run(ctx)
		if !transient(result.Failure) {
			failuresInARow.Store(0)
		} else if failuresInARow.Add(1) >= outageAfter {
			stop(ErrOutage)
		}
		result.At = time.Now()
		s.Record.settle(step, result)
		if !s.KeepStored && step.Finished == nil && step.Kind.FollowUp == nil {
			result.Stored = nil
		}
		if s.Progress != nil {
			s.Progress()
		}
		results[i] = result
	})
	return results
}

func transient(err error) bool {
	reason := backend.ReasonOf(err)
	return reason == backend.Throttled || reason == backend.Unreachable || reason == backend.Uncertain
}

func whyStopped(ctx context.Context) error {
	if errors.Is(context.Cause(ctx), ErrOutage) {
		return ErrOutage
	}
	return ErrInterrupted
}
