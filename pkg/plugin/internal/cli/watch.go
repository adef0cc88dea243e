package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/backend"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/document"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/render"
)

func (r *reading) watch(ctx context.Context, printer *render.Printer) error {
	source, err := r.Connect()
	if err != nil {
		return err
	}
	watcher, watchable := source.(backend.Watcher)
	if !watchable {
		return fmt.Errorf("%s cannot be watched; leave out -w", r.Name)
	}
	query, named, err := r.watchQuery(ctx, source)
	if err != nil {
		return err
	}
	err = watcher.Watch(ctx, query, func(events []backend.Event) error {
		for _, event := range events {
			if named != nil && !named[event.Object.Ref] {
				continue
			}
			if err := printer.Add(event.Object, event.Deleted); err != nil {
				return err
			}
		}
		return printer.Flush(false)
	})
	if errors.Is(ctx.Err(), context.Canceled) {
		// Ctrl-C is how a watch is meant to end.
		return nil
	}
	return err
}

// watchQuery returns the narrowest query that covers the choice, and the names
// to keep, if objects were named.
func (r *reading) watchQuery(ctx context.Context, source backend.Backend) (backend.Query, map[document.Ref]bool, error) {
	query, err := r.Query(r.Env, r.Kind.Type)
	if err != nil || r.Bulk(r.args) {
		return query, nil, err
	}
	refs, err := r.refs(&r.Selection, r.args)
	if err != nil {
		return query, nil, err
	}
	named := map[document.Ref]bool{}
	query.Namespace = refs[0].Namespace
	for _, ref := range refs {
		if _, err := r.fetch(ctx, source, ref); err != nil && (!r.IgnoreNotFound || !backend.IsNotFound(err)) {
			return query, nil, fmt.Errorf("%s: %w", ref, err)
		}
		if named[ref] = true; ref.Namespace != query.Namespace {
			query.Namespace = ""
		}
	}
	if len(refs) == 1 {
		query.FieldSelector = "metadata.name=" + refs[0].Name
	}
	return query, named, nil
}
