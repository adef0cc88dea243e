package change

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/backend"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/document"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/history"
)

// listFrom is the number of objects in one namespace from which a list is
// cheaper than reading each.
const listFrom = 16

// Undo takes back one recorded change.
type Undo struct {
	Entry   *history.Entry
	Lineage history.Lineage
	// Force writes over what others have changed since.
	Force bool
	Wait  bool
	Kinds []*Kind
	// Connect returns the backend that the user's flags lead to in place of a recorded one.
	Connect func(ctx context.Context, recorded backend.Location) (backend.Backend, error)
}

// Requests returns what reverts each object, once it is sure of the place.
func (u Undo) Requests(ctx context.Context) ([]Request, error) {
	backends := make([]backend.Backend, len(u.Entry.Places))
	for i, place := range u.Entry.Places {
		var err error
		if backends[i], err = u.connect(ctx, place); err != nil {
			return nil, err
		}
	}
	items := slices.DeleteFunc(slices.Clone(u.Entry.Items), func(item history.Item) bool { return !item.Outcome.MayHaveLanded() })
	for i, item := range items {
		if item.Object.Group == document.OwnGroup && item.UID != "" {
			// The change may have been a new name.
			items[i].Object.ID = string(item.UID)
		}
	}
	read := newBatchReader(ctx, backends, items)
	requests := make([]Request, len(items))
	for i, item := range items {
		reversal := reversal{Undo: &u, item: item, kind: KindOf(u.Kinds, item.Intent)}
		if reversal.kind == nil {
			return nil, fmt.Errorf("change %d touches a %s, which this release does not know; upgrade the plugin", u.Entry.ID, item.Object.Kind)
		}
		requests[i] = Request{Ref: item.Object, Stage: undoStage(reversal.kind, item.Action), Prepare: func(context.Context) (Task, error) {
			live, err := read(item)
			return Task{
				Kind: reversal.kind, Backend: backends[item.Place], Ref: item.Object, Current: live,
				Edit: reversal.edit, Restoring: true, Forced: u.Force, Awaited: u.Wait, replaces: item.UID,
			}, err
		}}
	}
	return requests, nil
}

func (u Undo) connect(ctx context.Context, place history.Place) (backend.Backend, error) {
	connected, err := u.Connect(ctx, place.Location)
	if err != nil {
		return nil, err
	}
	here := connected.Location()
	if here.Endpoint != place.Endpoint {
		return nil, fmt.Errorf("change %d was made on %s, not on %s; choose that cluster with --context, or another change by its ID",
			u.Entry.ID, place.Location, here)
	}
	same := here.Same(place.Location)
	if same && slices.ContainsFunc(u.Entry.Items, func(item history.Item) bool { return item.Action != history.Update }) {
		if same, err = sameInstance(ctx, connected, place); err != nil {
			return nil, err
		}
	}
	if !same {
		return nil, fmt.Errorf("change %d was made on %s, and the cluster now behind %s cannot be shown to be the same; `history %[1]d` shows the earlier values",
			u.Entry.ID, place.Location, here)
	}
	return connected, nil
}

// sameInstance tells apart clusters that share an address, as they do behind a
// tunnel. For a user who may not read the ID, the context's name is all there is.
func sameInstance(ctx context.Context, connected backend.Backend, place history.Place) (bool, error) {
	if place.Instance == "" {
		return connected.Location().Context == place.Context, nil
	}
	instance, err := connected.InstanceID(ctx)
	return instance == place.Instance, err
}

// newBatchReader returns a function that reads an item's object, nil if absent.
func newBatchReader(ctx context.Context, backends []backend.Backend, items []history.Item) func(history.Item) (*document.Document, error) {
	type batch struct {
		place int
		query backend.Query
	}
	batchOf := func(item history.Item) batch {
		return batch{item.Place, backend.Query{Type: item.Object.Type, Namespace: item.Object.Namespace}}
	}
	// names counts the items that have yet to read each object.
	names := map[batch]map[string]int{}
	for _, item := range items {
		key := batchOf(item)
		if names[key] == nil {
			names[key] = map[string]int{}
		}
		names[key][item.Object.Name]++
	}
	lists := map[batch]func() (map[string]*document.Document, error){}
	for key, wanted := range names {
		if len(wanted) < listFrom || key.query.Type.Group == document.OwnGroup {
			continue
		}
		lists[key] = sync.OnceValues(func() (map[string]*document.Document, error) {
			found := make(map[string]*document.Document, len(wanted))
			return found, backends[key.place].List(ctx, key.query, func(object *document.Document) error {
				if wanted[object.Name] > 0 {
					found[object.Name] = object
				}
				return nil
			})
		})
	}
	var mutex sync.Mutex
	// take lets go of an object with its last reader, or the lists would keep a whole fleet alive.
	take := func(found map[string]*document.Document, item history.Item) *document.Document {
		mutex.Lock()
		defer mutex.Unlock()
		name, readers := item.Object.Name, names[batchOf(item)]
		object := found[name].Clone()
		if readers[name]--; readers[name] == 0 {
			delete(found, name)
		}
		return object
	}
	return func(item history.Item) (*document.Document, error) {
		if list := lists[batchOf(item)]; list != nil {
			// Someone who may not list may still get.
			if found, err := list(); backend.ReasonOf(err) != backend.Forbidden {
				return take(found, item), err
			}
		}
		live, err := backends[item.Place].Get(ctx, item.Object)
		if backend.IsNotFound(err) {
			err = nil
		}
		return live, err
	}
}
