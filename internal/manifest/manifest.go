// Package manifest reads the files behind -f.
package manifest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	kjson "sigs.k8s.io/json"

	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/document"
)

// Object is one document of a file, or one item of a list.
type Object struct {
	// Source names the file and the document, for messages.
	Source string
	schema.GroupVersionKind
	Namespace, Name string
	JSON            []byte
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
	for _, path := range paths {
		files, err := expand(path, recursive)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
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
	if info, err := os.Stat(root); root == "-" || err != nil || !info.IsDir() {
		return []string{root}, nil //nolint:nilerr // Opening it gives the better message.
	}
	var files []string
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", root, err)
		case entry.IsDir() && path != "." && !recursive:
			return fs.SkipDir
		case !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path)):
			files = append(files, filepath.Join(root, path))
		}
		return nil
	})
	return files, err
}

func readFile(path string, stdin io.Reader) ([]Object, error) {
	if path == "-" {
		return decode("stdin", stdin)
	}
	file, err := os.Open(path) //nolint:gosec // The user named it.
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return decode(path, file)
}

func decode(name string, source io.Reader) ([]Object, error) {
	const sniffedBytes = 4096
	text := transform.NewReader(source, unicode.BOMOverride(transform.Nop))
	decoder := yaml.NewYAMLOrJSONDecoder(text, sniffedBytes)
	var objects []Object
	for number := 1; ; number++ {
		place := fmt.Sprintf("%s, document %d", name, number)
		var document runtime.RawExtension
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err == nil && len(document.Raw) > 0 {
			objects, err = flatten(objects, place, document.Raw, metav1.TypeMeta{})
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", place, err)
		}
	}
}

// flatten gives implied to the items of a typed list, which leave out their kind.
func flatten(objects []Object, place string, raw []byte, implied metav1.TypeMeta) ([]Object, error) {
	head := struct {
		metav1.TypeMeta `json:",inline"`
		Metadata        struct {
			Namespace string `json:"namespace"`
			Name      string `json:"name"`
		} `json:"metadata"`
	}{TypeMeta: implied}
	if raw[0] != '{' {
		return nil, errors.New("expected an object with apiVersion and kind")
	}
	if err := kjson.UnmarshalCaseSensitivePreserveInts(raw, &head); err != nil {
		return nil, err
	}
	itemKind, isList := strings.CutSuffix(head.Kind, "List")
	if !isList {
		return append(objects, Object{place, head.GroupVersionKind(), head.Metadata.Namespace, head.Metadata.Name, raw}), nil
	}
	var list metav1.List
	err := kjson.UnmarshalCaseSensitivePreserveInts(raw, &list)
	for i := 0; err == nil && i < len(list.Items); i++ {
		if item := list.Items[i].Raw; len(item) > 0 {
			objects, err = flatten(objects, fmt.Sprintf("%s, item %d", place, i+1), item, metav1.TypeMeta{APIVersion: head.APIVersion, Kind: itemKind})
		}
	}
	return objects, err
}

// Check decodes the object into its Go type, and fails on a field that the type
// lacks, which an edit would otherwise pass over in silence.
func Check[T any](object Object) error {
	unknown, err := kjson.UnmarshalStrict(object.JSON, new(T))
	if err == nil && len(unknown) > 0 {
		err = unknown[0]
	}
	if err != nil {
		return fmt.Errorf("%s: not a valid %s %s: %w", object.Source, object.GroupVersion(), object.Kind, err)
	}
	return nil
}
