package change

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/backend"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/document"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/history"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/patch"
)

// Record keeps the history of one change. A nil Record keeps nothing.
type Record struct {
	journal *history.Journal
	places  []history.Place
	items   map[*Step]int

	firstFailure sync.Once
	failure      error
}

// NewRecord returns once every step that writes is on disk.
func NewRecord(ctx context.Context, store history.Store, header history.Header, steps []*Step) (*Record, error) {
	record := &Record{items: make(map[*Step]int, len(steps))}
	var intents []history.Intent
	identified := map[int]bool{}
	for _, step := range steps {
		if step.Action == "" {
			continue
		}
		if record.placeOf(step) < 0 {
			record.places = append(record.places, history.Place{Location: step.Backend.Location()})
		}
		intent, err := record.intent(step)
		if err == nil && step.Action != history.Update && !identified[intent.Place] {
			identified[intent.Place] = true
			record.places[intent.Place].Instance, err = step.Backend.InstanceID(ctx)
		}
		if err != nil {
			return nil, err
		}
		record.items[step] = len(intents)
		intents = append(intents, intent)
	}
	header.Places = record.places
	var err error
	record.journal, err = store.Begin(header, intents)
	return record, err
}

// ID returns the change's number in the history.
func (r *Record) ID() int { return r.journal.ID }

// Close reports an outcome that could not be written down. Undo works without it.
func (r *Record) Close() error {
	if r == nil {
		return nil
	}
	if err := r.journal.Close(); r.failure == nil {
		return err
	}
	return r.failure
}

func (r *Record) placeOf(step *Step) int {
	return slices.IndexFunc(r.places, func(place history.Place) bool { return place.Same(step.Backend.Location()) })
}

func (r *Record) intent(step *Step) (intent history.Intent, err error) {
	intent = history.Intent{Action: step.Action, Place: r.placeOf(step), Object: step.Ref, Role: step.Kind.Role, Irreversible: step.Irreversible}
	switch step.Action {
	case history.Create:
		intent.Replaces = step.replaces
		intent.Document, err = portableJSON(step.expected)
	case history.Delete:
		intent.UID = step.Current.UID
		intent.Document, err = portableJSON(step.Current)
	default:
		intent.UID, intent.Fields = step.Current.UID, step.Fields
	}
	return intent, err
}

func portableJSON(object *document.Document) ([]byte, error) {
	portable, err := object.Portable()
	if err != nil {
		return nil, err
	}
	return portable.JSON()
}

func (r *Record) revise(planned, revised *Step) error {
	if r == nil {
		return nil
	}
	intent, err := r.intent(revised)
	if err == nil {
		err = r.journal.Revise(r.items[planned], intent)
	}
	if err != nil {
		return fmt.Errorf("cannot record the change, so it was not sent: %w; --no-history goes without a record", err)
	}
	return nil
}

func (r *Record) settle(planned *Step, result *Result) {
	if r == nil {
		return
	}
	receipt := history.Receipt{Outcome: result.Outcome}
	var err error
	switch applied := result.Outcome == history.Applied; {
	case result.Failure != nil:
		receipt.Error = result.Failure.Error()
		if failure, ok := errors.AsType[*backend.Error](result.Failure); ok {
			receipt.UID = failure.UID
		}
	case applied && result.Action == history.Create:
		receipt.UID = result.Stored.UID
		receipt.Document, err = portableJSON(result.Stored)
	case applied && !slices.EqualFunc(result.Changed, result.Fields, sameAfter):
		receipt.Fields = result.Changed
	}
	if err := errors.Join(err, r.journal.Settle(r.items[planned], receipt)); err != nil {
		r.firstFailure.Do(func() { r.failure = err })
	}
}

func sameAfter(a, b patch.Field) bool { return patch.Equal(a.After, b.After) }
