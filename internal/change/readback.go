package change

import (
	"fmt"
	"slices"

	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/document"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/history"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/patch"
)

// jsonOf is for documents that came from a server or a file, which have their
// JSON already and so cannot fail to give it.
func jsonOf(object *document.Document) []byte {
	raw, _ := object.JSON()
	return raw
}

// compareWithAnswer looks only at the fields that the step wrote: any other
// difference in the answer may be someone else's change.
func (r *Result) compareWithAnswer() {
	answer := jsonOf(r.Stored)
	for _, field := range r.Fields {
		stored := r.Kind.Schema.Lookup(answer, field.Path)
		for _, surprise := range (patch.Field{Path: field.Path, Before: field.After, After: stored}).Leaves() {
			r.LateWarnings = append(r.LateWarnings, r.Kind.explain(surprise))
		}
		if field.After = stored; !patch.Equal(field.Before, stored) {
			r.Changed = append(r.Changed, field)
		}
	}
	if len(r.Changed) == 0 {
		r.Outcome = history.Unchanged
	}
}

func (k *Kind) explain(surprise patch.Field) string {
	if k.Explain != nil {
		if explanation, ok := k.Explain(surprise); ok {
			return explanation
		}
	}
	line := k.Line(surprise)
	return fmt.Sprintf("the server stored %s as %s, not %s", line.Name, line.After, line.Before)
}

// trace is what an object shows of a write whose answer was lost.
type trace int

const (
	untouched trace = iota
	landed
	overwritten
)

func (s *Step) traceIn(live *document.Document) trace {
	gone := live == nil || (s.Current != nil && live.UID != s.Current.UID)
	switch {
	case s.Action == history.Delete && (gone || live.Terminating()):
		return landed
	case s.Action == history.Delete, s.Action == history.Create && gone:
		return untouched
	case gone:
		return overwritten
	}
	var asBefore, asAfter int
	for _, field := range s.Fields {
		switch value := s.Kind.Schema.Lookup(jsonOf(live), field.Path); {
		case patch.Equal(value, field.Before):
			asBefore++
		case patch.Compatible(value, field.After):
			asAfter++
		default:
			return overwritten
		}
	}
	switch {
	case asAfter == 0:
		return untouched
	case asBefore == 0:
		return landed
	default:
		return overwritten
	}
}

// repeats reports whether a step that was planned anew does just what the
// earlier one did.
func (s *Step) repeats(earlier *Step) bool {
	if s.Action == history.Delete {
		return len(s.Kind.Schema.Diff(jsonOf(earlier.Current), jsonOf(s.Current))) == 0
	}
	return slices.EqualFunc(s.Patch, earlier.Patch, func(a, b patch.Operation) bool {
		return a.Op == b.Op && a.Path == b.Path && patch.Equal(a.Value, b.Value)
	})
}
