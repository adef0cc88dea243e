package change

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/document"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/impact"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/patch"
)

// Edit is a pure function from the current document, nil if there is none, to
// the wanted one. It runs again whenever the object turns out to have changed.
type Edit func(current *document.Document) (Proposal, error)

// Proposal is the result of an Edit.
type Proposal struct {
	// Wanted is nil for an object that should not exist.
	Wanted *document.Document
	// Reads are the fields that the result depends on, besides those it writes.
	Reads    []patch.Path
	Warnings []string
	// Consequences count only if anything changes.
	Consequences impact.Impact

	// leftOut is the part of an undo that cannot be done.
	leftOut error
	// exact replaces the typed diff, which would lose unknown fields of a value
	// that an undo restores or a file declares.
	exact []patch.Field
}

// Modify returns the Edit that runs modify on a copy of an existing object.
func Modify[T any, P Object[T]](modify func(object P) (warnings []string, err error), reads ...patch.Path) Edit {
	return func(current *document.Document) (Proposal, error) {
		if current == nil {
			return Proposal{}, ErrGone
		}
		original, err := document.Decode[T, P](current)
		if err != nil {
			return Proposal{}, err
		}
		wanted := P(original.DeepCopy())
		warnings, err := modify(wanted)
		return Proposal{Wanted: document.FromObject(current.Type, wanted), Reads: reads, Warnings: warnings}, err
	}
}

// Noting adds what the edit's result will bring about.
func Noting(edit Edit, consequences impact.Impact) Edit {
	return func(current *document.Document) (Proposal, error) {
		proposal, err := edit(current)
		proposal.Consequences = consequences
		return proposal, err
	}
}

// Remove is the Edit that deletes an object.
func Remove(current *document.Document) (Proposal, error) {
	if current == nil {
		return Proposal{}, ErrGone
	}
	metadata, err := current.Metadata()
	if err != nil || len(metadata.GetFinalizers()) == 0 {
		return Proposal{}, err
	}
	return Proposal{Warnings: []string{fmt.Sprintf("stays, marked as deleted, until its finalizers %v are removed", metadata.GetFinalizers())}}, nil
}

// WhileMatching limits an edit to an object that still has the labels for which it
// was chosen: a confirmation can take minutes.
func WhileMatching(selector labels.Selector, edit Edit) Edit {
	requirements, _ := selector.Requirements()
	return func(current *document.Document) (Proposal, error) {
		proposal, err := edit(current)
		if current == nil {
			return proposal, err
		}
		if metadata, err := current.Metadata(); err == nil && !selector.Matches(labels.Set(metadata.GetLabels())) {
			return Proposal{Wanted: current, Warnings: []string{"no longer matches the selector, so it was left alone"}}, nil
		}
		proposal.Reads = slices.Clone(proposal.Reads)
		for _, requirement := range requirements {
			proposal.Reads = append(proposal.Reads, patch.Labels.Key(requirement.Key()))
		}
		return proposal, err
	}
}
