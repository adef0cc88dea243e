package history

import (
	"errors"
	"os"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// ErrNothingToUndo is a history in which every change has been taken back.
var ErrNothingToUndo = errors.New("there is no change left to undo")

// Latest returns the change that a bare undo takes back: the last one to land
// that is still in force and is not an undo itself.
func (s Store) Latest() (*Entry, error) {
	ids, err := s.IDs()
	if err != nil {
		return nil, err
	}
	var latest *Entry
	var latestSent time.Time
	for _, id := range slices.Backward(ids) {
		if latest != nil && !s.writtenSince(id, latestSent) {
			continue
		}
		entry, err := s.Load(id)
		switch {
		case err != nil && latest == nil && !errors.Is(err, ErrNoSuchChange):
			// It is newer than any candidate, so it may be the change that the user means.
			return nil, err
		case err == nil && entry.Undone != FullyUndone && entry.Undoes == 0 && entry.LastSent().After(latestSent):
			latest, latestSent = entry, entry.LastSent()
		}
	}
	if latest == nil {
		return nil, ErrNothingToUndo
	}
	return latest, nil
}

// writtenSince spares reading the files that cannot hold a later change.
func (s Store) writtenSince(id int, moment time.Time) bool {
	const coarsestFileClock = 2 * time.Second
	info, err := os.Stat(s.path(id))
	return err == nil && info.ModTime().Add(coarsestFileClock).After(moment)
}

// Lineage follows objects through undone deletes, each of which gives a new UID.
type Lineage struct {
	successors map[types.UID][]types.UID
}

// Lineage returns what the changes after the given one have brought back.
func (s Store) Lineage(after int) Lineage {
	lineage := Lineage{successors: map[types.UID][]types.UID{}}
	for entry, err := range s.After(after) {
		if err != nil {
			continue
		}
		for _, item := range entry.Items {
			if item.Replaces != "" && item.Outcome.MayHaveLanded() {
				lineage.successors[item.Replaces] = append(lineage.successors[item.Replaces], item.UID)
			}
		}
	}
	return lineage
}

// Continues reports whether live is the recorded object, or was brought back in its place.
func (l Lineage) Continues(recorded, live types.UID) bool {
	seen := map[types.UID]bool{}
	for queue := []types.UID{recorded}; len(queue) > 0; queue = queue[1:] {
		// An empty UID is a create whose answer was lost.
		if queue[0] == live || queue[0] == "" {
			return true
		}
		if !seen[queue[0]] {
			seen[queue[0]] = true
			queue = append(queue, l.successors[queue[0]]...)
		}
	}
	return false
}
