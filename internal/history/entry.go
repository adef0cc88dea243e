// Package history keeps one file for each change, written before the change is
// sent. The files are a stored format: see docs/formats.md before changing it.
package history

import (
	"encoding/json"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/backend"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/document"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/patch"
)

const formatVersion = 1

// Action is what a change does to one object.
type Action string

// The actions.
const (
	Create Action = "create"
	Update Action = "update"
	Delete Action = "delete"
)

// Outcome is what came of an action.
type Outcome string

// The outcomes. An item without a recorded outcome is Unknown.
const (
	Applied   Outcome = "applied"
	Unchanged Outcome = "unchanged"
	Failed    Outcome = "failed"
	NotSent   Outcome = "not-sent"
	Unknown   Outcome = "unknown"
)

// MayHaveLanded reports whether an undo has to look at the object.
func (o Outcome) MayHaveLanded() bool { return o == Applied || o == Unknown }

// String spells the outcome for people.
func (o Outcome) String() string { return strings.ReplaceAll(string(o), "-", " ") }

// Header describes a change as a whole.
type Header struct {
	Time time.Time `json:"time"`
	// Command is the command line without its connection flags.
	Command string `json:"command"`
	// Bulk is set when a selector chose the objects.
	Bulk bool `json:"bulk,omitempty"`
	// Undoes is the ID of the change that this one takes back.
	Undoes int     `json:"undoes,omitempty"`
	Places []Place `json:"places"`
}

// Place is where a change was made.
type Place struct {
	backend.Location
	// Instance is recorded with creates and deletes, after which there may be no
	// object to know the place by. It is empty if the user could not read it.
	Instance string `json:"instance,omitempty"`
}

// Intent is what is about to be sent to one object.
type Intent struct {
	// Time is when the intent was recorded.
	Time   time.Time `json:"time"`
	Action Action    `json:"action"`
	// Place is an index into Header.Places.
	Place  int           `json:"place,omitempty"`
	Object document.Ref  `json:"object"`
	UID    types.UID     `json:"uid,omitempty"`
	Fields []patch.Field `json:"fields,omitempty"`
	// Document is the whole object, for a create or a delete.
	Document json.RawMessage `json:"document,omitempty"`
	// Replaces is the UID of the deleted object that a create brings back.
	Replaces types.UID `json:"replaces,omitempty"`
	// Role names the rules of an object whose type does not tell them, such as a
	// control plane of any provider.
	Role string `json:"role,omitempty"`
	// Irreversible is why an undo cannot take this back. If some Fields are marked
	// OneWay, it is about those alone.
	Irreversible string `json:"irreversible,omitempty"`
}

// Receipt is the server's answer to an Intent. UID, Fields and Document correct
// the intent's, and are left out where those were right.
type Receipt struct {
	Outcome  Outcome         `json:"outcome"`
	Error    string          `json:"error,omitempty"`
	UID      types.UID       `json:"uid,omitempty"`
	Fields   []patch.Field   `json:"fields,omitempty"`
	Document json.RawMessage `json:"document,omitempty"`
}

// Item is an Intent with its Receipt worked in.
type Item struct {
	Intent
	Outcome Outcome
	Error   string
}

// Undone is how much of a change has been taken back. It is empty at first.
type Undone string

// The extents of an undo.
const (
	FullyUndone  Undone = "fully"
	PartlyUndone Undone = "partly"
	// Redone is a change whose undo has been undone.
	Redone Undone = "redone"
)

// Entry is one change.
type Entry struct {
	ID int
	Header
	Items   []Item
	Undone  Undone
	Running bool
}

// Status sums up an entry.
type Status string

// The statuses.
const (
	StatusRunning      Status = "Running"
	StatusUndone       Status = "Undone"
	StatusPartlyUndone Status = "PartlyUndone"
	StatusInterrupted  Status = "Interrupted"
	StatusPartial      Status = "Partial"
	StatusFailed       Status = "Failed"
	StatusUnchanged    Status = "Unchanged"
	StatusApplied      Status = "Applied"
)

// Status sums up the entry's outcomes.
func (e *Entry) Status() Status {
	count := map[Outcome]int{}
	for _, item := range e.Items {
		count[item.Outcome]++
	}
	switch missed := count[Failed] + count[NotSent]; {
	case e.Running:
		return StatusRunning
	case e.Undone == FullyUndone:
		return StatusUndone
	case e.Undone == PartlyUndone:
		return StatusPartlyUndone
	case count[Unknown] > 0:
		return StatusInterrupted
	case missed > 0 && count[Applied] > 0:
		return StatusPartial
	case missed > 0:
		return StatusFailed
	case count[Applied] == 0:
		return StatusUnchanged
	default:
		return StatusApplied
	}
}

// LastSent returns when the last intent that may have landed was recorded, or
// the zero time. For processes that raced for one object this is the order in
// which they won, which the order of their IDs is not.
func (e *Entry) LastSent() time.Time {
	var last time.Time
	for _, item := range e.Items {
		if item.Outcome.MayHaveLanded() && item.Time.After(last) {
			last = item.Time
		}
	}
	return last
}
