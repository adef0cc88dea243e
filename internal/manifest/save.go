package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/patch"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/yamledit"
)

// Revision is a new value for an object in its file.
type Revision struct {
	Object Object
	JSON   []byte
}

// Draft is a file's new content.
type Draft struct {
	Path    string
	content []byte
}

// Revise returns the files that the revisions change, and writes nothing.
func Revise(revisions []Revision) (drafts []Draft, err error) {
	var files []*file
	parts, ofPart := map[*file][]*part{}, map[*part][]Revision{}
	for _, revision := range revisions {
		part := revision.Object.part
		if parts[part.file] == nil {
			files = append(files, part.file)
		}
		if ofPart[part] == nil {
			parts[part.file] = append(parts[part.file], part)
		}
		ofPart[part] = append(ofPart[part], revision)
	}
	for _, f := range files {
		var text []byte
		var done int
		for _, part := range slices.SortedFunc(slices.Values(parts[f]), func(a, b *part) int { return cmp.Compare(a.from, b.from) }) {
			revised, err := part.revise(ofPart[part])
			if err != nil {
				return nil, fmt.Errorf("%s: %w", ofPart[part][0].Object.Source, err)
			}
			text, done = append(text, f.text[done:part.from]+revised...), part.to
		}
		content, err := f.encoding.NewEncoder().Bytes(append(text, f.text[done:]...))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.path, err)
		}
		drafts = append(drafts, Draft{f.path, content})
	}
	return drafts, nil
}

func (p *part) revise(revisions []Revision) (string, error) {
	before, err := p.parse()
	if err != nil {
		return "", err
	}
	after := revisions[0].JSON
	if revisions[0].Object.pointer != "" {
		var items patch.Patch
		for _, revision := range revisions {
			items = append(items, patch.Operation{Op: "replace", Path: revision.Object.pointer, Value: revision.JSON})
		}
		if after, err = items.Apply(before.json); err != nil {
			return "", err
		}
	}
	return yamledit.Rewrite(p.String(), before.json, after)
}

// Writable returns the file's mode, or why Save would refuse it.
func (d Draft) Writable() (os.FileMode, error) {
	info, err := os.Stat(d.Path)
	if err != nil {
		return 0, err
	}
	const ownerWrites = 0o200
	if !info.Mode().IsRegular() || info.Mode()&ownerWrites == 0 {
		return 0, fmt.Errorf("%s is read-only, or no plain file", d.Path)
	}
	return info.Mode(), nil
}

// Save replaces the file in one step, so that no crash leaves half of it. A link stays a link.
func (d Draft) Save() error {
	mode, err := d.Writable()
	if err != nil {
		return err
	}
	path := resolve(d.Path)
	next, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(next.Name())
	_, err = next.Write(d.content)
	if err := errors.Join(err, next.Chmod(mode), next.Sync(), next.Close()); err != nil {
		return err
	}
	return os.Rename(next.Name(), path)
}
