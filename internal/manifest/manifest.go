// Package manifest reads the files behind -f.
package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/document"
)

const stdinPath = "-"

// Object is one document of a file, or one item of a list.
type Object struct {
	// Source names the file and the document, for messages.
	Source string
	schema.GroupVersionKind
	Namespace, Name string
	JSON            []byte
	// AsWritten is the JSON before a conversion to a newer version, and else nil.
	AsWritten []byte

	part *part
	// pointer leads to the item of a list.
	pointer string
	flaw    error
}

// Is reports whether the object has a type, in any version. The group extensions
// once held kinds that have since moved.
func (o Object) Is(objectType document.Type) bool {
	return o.Kind == objectType.Kind && (o.Group == objectType.Group || o.Group == "extensions" || o.Group == "")
}

// Read returns the objects in files, directories and, for "-", stdin. A document
// without a kind, such as the banner that Helm prints, has an empty Kind.
func Read(paths []string, recursive bool, stdin io.Reader) ([]Object, error) {
	var objects []Object
	seen := map[string]bool{}
	for _, path := range paths {
		files, err := expand(path, recursive)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			// A folder and a file in it, or a link, may lead to one file twice.
			identity := resolve(file)
			if seen[identity] {
				continue
			}
			seen[identity] = true
			found, err := readFile(file, stdin)
			if err != nil {
				return nil, err
			}
			objects = append(objects, found...)
		}
	}
	return objects, nil
}

func expand(root string, recursive bool) ([]string, error) {
	if info, err := os.Stat(root); root == stdinPath || err != nil || !info.IsDir() {
		return []string{root}, nil //nolint:nilerr // Opening it gives the better message.
	}
	var files []string
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", root, err)
		case entry.IsDir() && path != "." && !recursive:
			return fs.SkipDir
		case !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
			files = append(files, filepath.Join(root, path))
		}
		return nil
	})
	return files, err
}

func resolve(path string) string {
	linked, _ := filepath.EvalSymlinks(path)
	absolute, _ := filepath.Abs(cmp.Or(linked, path))
	return cmp.Or(absolute, path)
}

func readFile(path string, source io.Reader) ([]Object, error) {
	name := "stdin"
	if path != stdinPath {
		opened, err := os.Open(path) //nolint:gosec // The user named it.
		if err != nil {
			return nil, err
		}
		defer opened.Close()
		name, source = path, opened
	}
	loaded, err := load(path, source, largestFileMiB)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	var objects []Object
	number := 1
	for _, part := range loaded.split() {
		place := fmt.Sprintf("%s, document %d", name, number)
		content, err := part.parse()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", place, err)
		}
		if string(content.json) == "null" {
			continue
		}
		if objects, err = flatten(objects, Object{Source: place, JSON: content.json, part: part, flaw: content.flaw}); err != nil {
			return nil, err
		}
		number++
	}
	return objects, nil
}

// flatten gives a typed list's kind to its items, which leave theirs out.
func flatten(objects []Object, object Object) ([]Object, error) {
	if err := object.readHead(); err != nil {
		return nil, fmt.Errorf("%s: %w", object.Source, err)
	}
	itemKind, isList := strings.CutSuffix(object.Kind, "List")
	items := gjson.GetBytes(object.JSON, "items")
	if !isList || (!items.Exists() && itemKind != "") {
		return append(objects, object), nil
	}
	if !items.IsArray() && items.Raw != "null" {
		return nil, fmt.Errorf("%s: a List needs a list in its field items", object.Source)
	}
	for i, raw := range items.Array() {
		if raw.Type == gjson.Null {
			continue
		}
		item := object
		item.Source, item.pointer, item.JSON = fmt.Sprintf("%s, item %d", object.Source, i+1), object.pointer+"/items/"+strconv.Itoa(i), []byte(raw.Raw)
		if item.Kind = itemKind; itemKind == "" {
			item.GroupVersionKind = schema.GroupVersionKind{}
		}
		var err error
		if objects, err = flatten(objects, item); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

func (o *Object) readHead() error {
	root := gjson.ParseBytes(o.JSON)
	if !root.IsObject() {
		return errors.New("expected an object with apiVersion and kind")
	}
	var texts []string
	for _, field := range []string{"apiVersion", "kind", "metadata.namespace", "metadata.name"} {
		value := root.Get(field)
		if value.Type != gjson.String && value.Type != gjson.Null {
			return fmt.Errorf("%s must be a string; put it in quotes", field)
		}
		texts = append(texts, strings.Clone(value.Str))
	}
	o.GroupVersionKind = schema.FromAPIVersionAndKind(cmp.Or(texts[0], o.GroupVersion().String()), cmp.Or(texts[1], o.Kind))
	o.Namespace, o.Name = texts[2], texts[3]
	return nil
}

// Rewritten returns the object as it would be read if its file held this JSON.
func (o Object) Rewritten(json []byte) Object {
	o.JSON, o.AsWritten = json, nil
	// The head is that of a document which has been read before.
	_ = o.readHead()
	return o
}

// Annotation returns the value of one, or nothing.
func (o Object) Annotation(key string) string {
	return gjson.GetBytes(o.JSON, "metadata.annotations."+gjson.Escape(key)).String()
}
