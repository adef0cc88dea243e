package cli

import (
	"context"
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/backend"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/change"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/document"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/render"
)

const collectorHeadroom = 24 << 20

// ChooseUsage follows the verb in the usage line of an Editing.
const ChooseUsage = " (NAME... | -l SELECTOR | --all | -f FILE)"

// Editing is a verb that changes objects that exist.
type Editing struct {
	Selection
	*WriteFlags
	// NothingToDo, when set, makes a bulk write leave out the objects that need no
	// change, and is what is said when that leaves none.
	NothingToDo string
	// Table is for -o wide.
	Table render.Table

	noun *Noun
}

// Prepare completes a task that has its object but no edit yet. It may return a
// task for another object, such as the first one's owner.
type Prepare func(ctx context.Context, task change.Task) (change.Task, error)

// NewEditing adds to cmd the flags that choose objects and write them.
func (n *Noun) NewEditing(cmd *cobra.Command) *Editing {
	e := &Editing{noun: n, Table: n.Table}
	e.AddFlags(cmd)
	e.WriteFlags = AddWriteFlags(cmd)
	n.addCompletions(cmd)
	cmd.Args = cobra.ArbitraryArgs
	return e
}

// Begin checks the choice of objects and the flags, without a request.
func (e *Editing) Begin(cmd *cobra.Command, args []string) (*Write, error) {
	if err := e.Validate(args); err != nil {
		return nil, err
	}
	write, err := e.ToWrite(e.noun.Env, cmd, e.Table, Scope{Bulk: e.Bulk(args), Local: e.Local, InPlace: e.InPlace})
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
	if e.Local {
		return e.sendLocal(ctx, write, args, prepare)
	}
	sources, err := e.noun.open(ctx, true)
	if err != nil {
		return err
	}
	var requests []change.Request
	if e.Bulk(args) {
		// With a heap this small, the collector would run for every few objects. These
		// pages are never touched, so they count toward its pace but take no memory.
		defer runtime.KeepAlive(make([]byte, collectorHeadroom))
		requests, err = e.selected(ctx, sources, prepare)
	} else {
		requests, err = e.named(ctx, sources, args, prepare)
	}
	if err != nil {
		return err
	}
	if len(requests) == 0 && write.Nothing == "" && !e.IgnoreNotFound {
		e.noun.SayNoneFound(!e.AllNamespaces && namespaced(sources))
	}
	return write.Run(ctx, requests)
}

func (e *Editing) selected(ctx context.Context, sources []Source, prepare Prepare) ([]change.Request, error) {
	var objects []held
	for _, source := range sources {
		err := e.noun.list(ctx, source, &e.Selection, false, func(object held) error {
			if len(objects) > 0 && objects[0].source.Provider != source.Provider {
				return fmt.Errorf("that chooses objects of both %s and %s; pick one with --provider", objects[0].source.Provider, source.Provider)
			}
			objects = append(objects, object)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return e.requestsFor(objects, prepare), nil
}

func (e *Editing) named(ctx context.Context, sources []Source, args []string, prepare Prepare) ([]change.Request, error) {
	names, err := e.noun.names(ctx, sources, &e.Selection, args)
	requests := make([]change.Request, len(names))
	for i, named := range names {
		requests[i] = change.Request{Ref: named.Ref, Prepare: func(ctx context.Context) (change.Task, error) {
			object, err := e.noun.fetch(ctx, named)
			switch {
			case e.IgnoreNotFound && backend.IsNotFound(err):
				return change.Task{}, ErrSkipped
			case err != nil:
				return change.Task{}, Unreadable(err)
			}
			return prepare(ctx, object.task())
		}}
	}
	return requests, err
}

func (h held) task() change.Task {
	return change.Task{Kind: h.source.Kind, Backend: h.source.Backend, Ref: h.Ref, Current: h.Document}
}

func (e *Editing) requestsFor(objects []held, prepare Prepare) []change.Request {
	requests := make([]change.Request, len(objects))
	for i := range objects {
		object := &objects[i]
		requests[i] = change.Request{Ref: object.Ref, Prepare: func(ctx context.Context) (change.Task, error) {
			task, err := prepare(ctx, object.task())
			if err == nil && e.Selector != nil && task.Ref == object.Ref {
				task.Edit = change.WhileMatching(e.Selector, task.Edit)
			}
			return task, err
		}}
	}
	return requests
}

// Removal returns the edit of a delete. An object that vanishes on the way is an
// error only if the user named it.
func (e *Editing) Removal(args []string) change.Edit {
	return func(current *document.Document) (change.Proposal, error) {
		if current == nil && (e.IgnoreNotFound || e.Bulk(args)) {
			return change.Proposal{}, nil
		}
		return change.Remove(current)
	}
}

// DeleteCommand makes cmd, which brings its help, the noun's delete. allow may
// refuse an object.
func (n *Noun) DeleteCommand(cmd *cobra.Command, allow func(*document.Document) error) *cobra.Command {
	cmd.Use = "delete" + ChooseUsage
	e := n.NewEditing(cmd)
	e.AddIgnoreNotFoundFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return e.Run(cmd, args, func(_ context.Context, task change.Task) (change.Task, error) {
			task.Edit = e.Removal(args)
			return task, allow(task.Current)
		})
	}
	return cmd
}
