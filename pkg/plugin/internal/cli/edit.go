package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/backend"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/change"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/document"
)

// Editing is a verb that changes objects that exist.
type Editing struct {
	Selection
	*WriteFlags
	// NothingToDo, when set, makes a bulk write leave out the objects that need no
	// change, and is what is said when that leaves none.
	NothingToDo string

	noun *Noun
}

// Prepare completes a task that has its object but no edit yet. It may return a
// task for another object, such as the first one's owner.
type Prepare func(ctx context.Context, task change.Task) (change.Task, error)

// NewEditing adds to cmd the flags that choose objects and write them.
func (n *Noun) NewEditing(cmd *cobra.Command) *Editing {
	e := &Editing{noun: n}
	e.AddFlags(cmd)
	e.WriteFlags = AddWriteFlags(cmd)
	cmd.ValidArgsFunction = n.CompleteNames
	cmd.Args = cobra.ArbitraryArgs
	return e
}

// Begin checks the choice of objects and the flags, without a request.
func (e *Editing) Begin(cmd *cobra.Command, args []string) (*Write, error) {
	if err := e.Validate(args); err != nil {
		return nil, err
	}
	write, err := e.ToWrite(e.noun.Env, cmd, e.noun.Table, Scope{Bulk: e.Bulk(args), Local: e.Local})
	if err == nil && e.Bulk(args) && e.NothingToDo != "" {
		write.QuietUnchanged, write.Nothing = true, e.NothingToDo
	}
	return write, err
}

// Run is Begin and then Send.
func (e *Editing) Run(cmd *cobra.Command, args []string, prepare Prepare) error {
	write, err := e.Begin(cmd, args)
	if err != nil {
		return err
	}
	return e.Send(cmd.Context(), write, args, prepare)
}

// Send reads the chosen objects and takes them through the write.
func (e *Editing) Send(ctx context.Context, write *Write, args []string, prepare Prepare) error {
	requests, err := e.requests(ctx, args, prepare)
	if err != nil {
		return err
	}
	if len(requests) == 0 && write.Nothing == "" && !e.IgnoreNotFound {
		e.noun.SayNoneFound(&e.Selection)
	}
	return write.Run(ctx, requests)
}

func (e *Editing) requests(ctx context.Context, args []string, prepare Prepare) ([]change.Request, error) {
	if e.Local {
		objects, err := e.localDocuments()
		return e.requestsFor(objects, nil, prepare), err
	}
	source, err := e.noun.source(true)
	if err != nil {
		return nil, err
	}
	if e.Bulk(args) {
		query, err := e.Query(e.noun.Env, e.noun.Kind.Type)
		if err != nil {
			return nil, err
		}
		objects, err := backend.Collect(ctx, source, query)
		return e.requestsFor(objects, source, prepare), err
	}
	refs, err := e.noun.refs(&e.Selection, args)
	requests := make([]change.Request, len(refs))
	for i, ref := range refs {
		requests[i] = change.Request{Ref: ref, Prepare: func(ctx context.Context) (change.Task, error) {
			object, err := e.noun.fetch(ctx, source, ref)
			switch {
			case e.IgnoreNotFound && backend.IsNotFound(err):
				return change.Task{}, errSkipped
			case err != nil:
				return change.Task{}, Unreadable(err)
			}
			return prepare(ctx, e.task(object, source))
		}}
	}
	return requests, err
}

func (e *Editing) task(object *document.Document, source backend.Backend) change.Task {
	return change.Task{Kind: e.noun.Kind, Backend: source, Ref: object.Ref, Current: object}
}

func (e *Editing) requestsFor(objects []*document.Document, source backend.Backend, prepare Prepare) []change.Request {
	requests := make([]change.Request, len(objects))
	for i, object := range objects {
		requests[i] = change.Request{Ref: object.Ref, Prepare: func(ctx context.Context) (change.Task, error) {
			task, err := prepare(ctx, e.task(object, source))
			if err == nil && e.Selector != nil && task.Ref == object.Ref {
				task.Edit = change.WhileMatching(e.Selector, task.Edit)
			}
			return task, err
		}}
	}
	return requests
}

func (e *Editing) localDocuments() ([]*document.Document, error) {
	manifests, err := e.noun.manifests(&e.Selection)
	if err != nil {
		return nil, err
	}
	objects := make([]*document.Document, len(manifests))
	for i, object := range manifests {
		if err := e.noun.CheckManifest(object); err != nil {
			return nil, err
		}
		if objects[i], err = document.FromJSON(e.noun.Kind.Type, object.JSON); err != nil {
			return nil, fmt.Errorf("%s: %w", object.Source, err)
		}
	}
	return objects, nil
}

// DeleteCommand makes cmd, which brings its help, the noun's delete. allow may
// refuse an object.
func (n *Noun) DeleteCommand(cmd *cobra.Command, allow func(*document.Document) error) *cobra.Command {
	cmd.Use = "delete (NAME... | -l SELECTOR | --all | -f FILE)"
	e := n.NewEditing(cmd)
	e.AddIgnoreNotFoundFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return e.Run(cmd, args, func(_ context.Context, task change.Task) (change.Task, error) {
			task.Edit = func(current *document.Document) (change.Proposal, error) {
				if current == nil && (e.IgnoreNotFound || e.Bulk(args)) {
					return change.Proposal{}, nil
				}
				return change.Remove(current)
			}
			return task, allow(task.Current)
		})
	}
	return cmd
}
