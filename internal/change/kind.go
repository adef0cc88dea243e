// Package change is the path that every write takes: plan, record, send, read
// back, and undo. A kind supplies rules; a command supplies an edit.
package change

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/document"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/patch"
)

// Kind is what the path needs to know about one type of object. The functions
// are optional.
type Kind struct {
	Type   document.Type
	Schema patch.Schema
	Rules  Judge
	// Inspect makes the checks that need other objects.
	Inspect func(ctx context.Context, task Task, wanted *document.Document) (warnings []string, err error)
	// Spell writes a field's value for people, or returns false to show its JSON.
	Spell func(path patch.Path, value json.RawMessage) (string, bool)
	// Explain says why the server stored a value (After) other than the expected
	// one (Before), or returns false to state just that.
	Explain func(surprise patch.Field) (string, bool)
	// FollowUp checks that a write had its effect. It may return a task to finish the job.
	FollowUp func(ctx context.Context, result *Result) (next *Task, warnings []string)
}

// KindOf returns the kind for a type in any of its versions, or nil.
func KindOf(kinds []*Kind, objectType document.Type) *Kind {
	for _, kind := range kinds {
		if kind.Type.GroupKind() == objectType.GroupKind() {
			return kind
		}
	}
	return nil
}

// Judge is the pure part of a kind, with its Go type erased. See Rules.
type Judge interface {
	judge(current, wanted *document.Document) (verdict, error)
}

// verdict has three encodings of one Go type, which therefore differ only where
// the objects do.
type verdict struct {
	current, wanted, predicted []byte
	warnings                   []string
}

// Object is a pointer to a kind's Go type.
type Object[T any] interface {
	document.Object[T]
	DeepCopy() *T
}

// Rules are a kind's pure functions. Every write obeys them, an undo too.
type Rules[T any, P Object[T]] struct {
	// Validate finds what the server would reject.
	Validate func(wanted P) error
	// Default, which is optional, fills in what the server would.
	Default func(object P)
	// Warn lists side effects. current is nil for a new object.
	Warn func(current, wanted P) []string
}

// blank is what a new object is compared with, so that its spec shows field by field.
var blank = []byte(`{"spec":{}}`)

func (r Rules[T, P]) judge(currentDocument, wantedDocument *document.Document) (verdict, error) {
	wanted, err := document.Decode[T, P](wantedDocument)
	if err != nil {
		return verdict{}, err
	}
	if err := r.Validate(wanted); err != nil {
		return verdict{}, err
	}
	result := verdict{current: blank}
	var current P
	if currentDocument != nil {
		if current, err = document.Decode[T, P](currentDocument); err != nil {
			return verdict{}, err
		}
		if result.current, err = encode(current); err != nil {
			return verdict{}, err
		}
	}
	result.warnings = r.Warn(current, wanted)
	if result.wanted, err = encode(wanted); err != nil || r.Default == nil {
		result.predicted = result.wanted
		return result, err
	}
	predicted := P(wanted.DeepCopy())
	r.Default(predicted)
	result.predicted, err = encode(predicted)
	return result, err
}

// encode leaves out managedFields, which are half of the bytes and never compared.
func encode[T any, P document.Object[T]](object P) ([]byte, error) {
	shallow := *object
	P(&shallow).SetManagedFields(nil)
	encoded, err := json.Marshal(&shallow)
	if err != nil {
		return nil, fmt.Errorf("encoding the object: %w", err)
	}
	return encoded, nil
}
