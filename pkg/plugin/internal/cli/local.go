package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/change"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/document"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/manifest"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/patch"
)

// sendLocal edits the documents of files, with no backend.
func (e *Editing) sendLocal(ctx context.Context, write *Write, args []string, prepare Prepare) error {
	manifests, err := e.Manifests(e.noun.Env, e.noun.What, func(object manifest.Object) bool { return e.noun.FileKind(object) != nil })
	if err != nil {
		return err
	}
	var objects []held
	origins := map[*document.Document]manifest.Object{}
	for _, object := range manifests {
		kind := e.noun.FileKind(object)
		objectType := kind.Type
		objectType.Group, objectType.Version, objectType.Kind = object.Group, object.Version, object.Kind
		local, err := document.FromJSON(objectType, object.JSON)
		if err != nil {
			return fmt.Errorf("%s: %w", object.Source, err)
		}
		objects, origins[local] = append(objects, held{local, Source{Kind: kind, Type: objectType}}), object
	}
	if objects, err = e.chooseLocal(objects, args); err != nil {
		return err
	}
	if e.InPlace {
		write.save = func(steps []*change.Step, only bool) error { return e.noun.save(steps, origins, only) }
	}
	return write.Run(ctx, e.requestsFor(objects, prepare))
}

// chooseLocal keeps the documents that names and -l choose, or all if there are neither.
func (e *Editing) chooseLocal(objects []held, args []string) ([]held, error) {
	named := func(object held, arg string) bool {
		return arg == object.Name || arg == object.String() || arg == object.Qualified()+"/"+object.Name
	}
	for _, arg := range args {
		if !slices.ContainsFunc(objects, func(object held) bool { return named(object, arg) }) {
			return nil, fmt.Errorf("the files of -f hold no %s named %s", e.noun.What, arg)
		}
	}
	objects = slices.DeleteFunc(objects, func(object held) bool {
		if metadata, err := object.Metadata(); err == nil && e.Selector != nil {
			return !e.Selector.Matches(labels.Set(metadata.GetLabels()))
		}
		return len(args) > 0 && !slices.ContainsFunc(args, func(arg string) bool { return named(object, arg) })
	})
	if len(objects) == 0 {
		return nil, fmt.Errorf("the files of -f hold no %s with those labels", e.noun.What)
	}
	return objects, nil
}

// save makes every file's new text before it writes the first.
func (e *Env) save(steps []*change.Step, origins map[*document.Document]manifest.Object, checkOnly bool) error {
	var revisions []manifest.Revision
	for _, step := range steps {
		if step.Action == "" {
			continue
		}
		revision, err := e.revision(step, origins[step.Current])
		if err != nil {
			return fmt.Errorf("%s: %w", origins[step.Current].Source, err)
		}
		revisions = append(revisions, revision)
	}
	drafts, err := manifest.Revise(revisions)
	for i := 0; err == nil && i < len(drafts); i++ {
		_, err = drafts[i].Writable()
	}
	for i := 0; err == nil && !checkOnly && i < len(drafts); i++ {
		if err = drafts[i].Save(); err == nil {
			e.Say("Wrote " + drafts[i].Path)
		}
	}
	return err
}

// revision leaves a document in its older version, if the same patch means the same there.
func (e *Env) revision(step *change.Step, origin manifest.Object) (manifest.Revision, error) {
	edited, err := e.lasting(step, origin).Apply(origin.JSON)
	if err != nil || origin.AsWritten == nil {
		return manifest.Revision{Object: origin, JSON: edited}, err
	}
	if asWritten, err := step.Patch.Apply(origin.AsWritten); err == nil {
		reread, err := e.FilingOf(origin).Read(origin.Rewritten(asWritten))
		if err == nil && patch.Equal(reread.JSON, edited) {
			return manifest.Revision{Object: origin, JSON: asWritten}, nil
		}
	}
	e.Say(fmt.Sprintf("Note: %s becomes %s, which this change needs.", origin.Source, origin.GroupVersion()))
	return manifest.Revision{Object: origin, JSON: edited}, nil
}

// lasting sees to a removal, since apply leaves alone what a file leaves out. Only apply reads
// the plugin's own kinds, so there it becomes a null.
func (e *Env) lasting(step *change.Step, origin manifest.Object) patch.Patch {
	edit := slices.Clone(step.Patch)
	for i, operation := range edit {
		_, notIndex := strconv.Atoi(path.Base(operation.Path))
		switch {
		case operation.Op != "remove" || notIndex == nil:
		case origin.Group == document.OwnGroup:
			edit[i].Op, edit[i].Value = "replace", json.RawMessage("null")
		default:
			e.WarnOnce(origin.Source + ": this plugin's apply leaves a field alone that is taken out of a file, where kubectl's and GitOps tools remove it")
		}
	}
	return edit
}
