package change

import (
	"context"
	"errors"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/backend"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/document"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/history"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/owner"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/patch"
)

// ErrGone is an object that was deleted between reading and writing.
var ErrGone = errors.New("was deleted in the meantime")

// Task is one edit of one object.
type Task struct {
	Kind *Kind
	// Backend is nil for a document from a file that is edited without a cluster.
	Backend backend.Backend
	Ref     document.Ref
	// Current is nil when the object does not exist.
	Current *document.Document
	Edit    Edit
	// Finished, which is optional, is what --wait polls.
	Finished Probe
	// Restoring is set when the task brings back an earlier state.
	Restoring bool

	replaces types.UID
}

// Request is an object that the user chose. Prepare may read other objects, and
// may return a task for one of them.
type Request struct {
	Ref     document.Ref
	Prepare func(ctx context.Context) (Task, error)
}

// Step is a task, planned.
type Step struct {
	Task
	// Action is empty when there is nothing to send.
	Action history.Action
	Patch  patch.Patch
	// Fields are the changes that the server is expected to store, defaults included.
	Fields   []patch.Field
	Warnings []string
	// Err is why the task cannot be done.
	Err error

	// created is what a create sends, and expected is that with the server's defaults.
	created, expected *document.Document
	owner             *owner.Owner
}

// Planner works out steps, and writes nothing.
type Planner struct {
	Concurrency int
	// ForPreview keeps the documents that Step.Preview needs. Sending a patch does
	// not need them, and in a large fleet they are most of the memory.
	ForPreview bool
}

// Plan returns a step for each request, in order.
func (p Planner) Plan(ctx context.Context, requests []Request) []*Step {
	steps := make([]*Step, len(requests))
	inParallel(len(requests), p.Concurrency, func(i int) {
		task, err := requests[i].Prepare(ctx)
		if err != nil {
			steps[i] = &Step{Task: Task{Ref: requests[i].Ref}, Err: err}
			return
		}
		steps[i] = task.plan(ctx)
		if steps[i].Action == history.Update && !p.ForPreview && task.Kind.FollowUp == nil {
			task.Current.DropContent()
		}
	})
	written := make(map[document.Ref]bool, len(steps))
	for _, step := range steps {
		if step.Action == "" || step.Ref.Name == "" || step.Backend == nil {
			continue
		}
		if written[step.Ref] {
			step.Action, step.Err = "", errors.New("would be written twice by this command; choose each object once")
		}
		written[step.Ref] = true
	}
	return steps
}

// inParallel starts the calls in order.
func inParallel(count, concurrency int, work func(i int)) {
	indexes := make(chan int, count)
	for i := range count {
		indexes <- i
	}
	close(indexes)
	var workers sync.WaitGroup
	for range min(count, concurrency) {
		workers.Go(func() {
			for i := range indexes {
				work(i)
			}
		})
	}
	workers.Wait()
}

func (t Task) plan(ctx context.Context) *Step {
	defer t.Current.Shrink()
	step := &Step{Task: t, Patch: patch.Patch{}}
	if err := step.fill(ctx); err != nil {
		return &Step{Task: t, Err: err}
	}
	return step
}

func (s *Step) fill(ctx context.Context) error {
	proposal, err := s.Edit(s.Current)
	if err != nil {
		return err
	}
	s.Warnings = proposal.Warnings
	switch proposal.Wanted {
	case s.Current:
		return nil
	case nil:
		s.Action = history.Delete
	default:
		if err := s.compare(proposal); err != nil {
			return err
		}
	}
	if s.Action == "" || s.Backend == nil {
		return nil
	}
	if err := s.findOwner(); err != nil || s.Kind.Inspect == nil {
		return err
	}
	warnings, err := s.Kind.Inspect(ctx, s.Task, proposal.Wanted)
	s.Warnings = append(s.Warnings, warnings...)
	return err
}

func (s *Step) compare(proposal Proposal) error {
	verdict, err := s.Kind.Rules.judge(s.Current, proposal.Wanted)
	if err != nil {
		return err
	}
	s.Warnings = append(s.Warnings, verdict.warnings...)
	schema := s.Kind.Schema
	sent := schema.Diff(verdict.current, verdict.wanted)
	s.Fields = sent
	if s.Backend != nil && !slices.Equal(verdict.wanted, verdict.predicted) {
		s.Fields = schema.Diff(verdict.current, verdict.predicted)
	}
	if s.Current == nil {
		return s.planCreate(proposal.Wanted, verdict.predicted)
	}
	if len(s.Fields) == 0 {
		return nil
	}
	live, err := s.Current.JSON()
	if err != nil {
		return err
	}
	if proposal.exact != nil {
		sent = proposal.exact
	}
	s.Action, s.Patch = history.Update, schema.Build(live, sent, proposal.Reads)
	// History must hold what the server had, unknown fields included.
	for i := range s.Fields {
		s.Fields[i].Before = schema.Lookup(live, s.Fields[i].Path)
	}
	return nil
}

func (s *Step) planCreate(wanted *document.Document, predicted []byte) (err error) {
	if s.created, err = wanted.Portable(); err != nil {
		return err
	}
	s.Action, s.Patch = history.Create, patch.FromNothing(jsonOf(s.created))
	s.expected, err = document.FromJSON(wanted.Type, predicted)
	return err
}

func (s *Step) findOwner() error {
	if s.Current == nil {
		return nil
	}
	metadata, err := s.Current.Metadata()
	if err != nil {
		return err
	}
	if found, owned := owner.Find(s.Ref, metadata); owned {
		s.owner = &found
		s.Warnings = append(s.Warnings, found.Warning())
	}
	return nil
}

// Preview returns the document as the step would leave it, without asking the server.
func (s *Step) Preview() (*document.Document, error) {
	switch s.Action {
	case history.Create:
		return s.created, nil
	case history.Update:
		live, err := s.Current.JSON()
		if err != nil {
			return nil, err
		}
		patched, err := s.Patch.Apply(live)
		if err != nil {
			return nil, err
		}
		return document.FromJSON(s.Current.Type, patched)
	default:
		return s.Current, nil
	}
}
