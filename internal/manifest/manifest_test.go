package manifest

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const web = "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata:\n  name: web\n"

func TestReadsFilesAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(web)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"BOM and CRLF":    "\ufeff" + strings.ReplaceAll("---\n"+web+"---\n", "\n", "\r\n"),
		"UTF-16":          utf16,
		"empty documents": "---\n# nothing\n---\n" + web + "---\n",
		"List":            `{"apiVersion":"v1","kind":"List","items":[{"apiVersion":"autoscaling/v2","kind":"HorizontalPodAutoscaler","metadata":{"name":"web"}}]}`,
		"typed list":      `{"apiVersion":"autoscaling/v2","kind":"HorizontalPodAutoscalerList","items":[{"metadata":{"name":"web"}}]}`,
	} {
		objects, err := Read([]string{"-"}, false, strings.NewReader(text))
		if err != nil || len(objects) != 1 || objects[0].Name != "web" || objects[0].String() != "autoscaling/v2, Kind=HorizontalPodAutoscaler" {
			t.Errorf("%s: got %v, %v", name, objects, err)
		}
	}
}

func TestAnErrorNamesTheDocument(t *testing.T) {
	for _, second := range []string{"just words", "a: [", "metadata: {name: 5}"} {
		_, err := Read([]string{"-"}, false, strings.NewReader(web+"---\n"+second))
		if err == nil || !strings.HasPrefix(err.Error(), "stdin, document 2: ") {
			t.Errorf("%s: got %v", second, err)
		}
	}
}

func TestDirectories(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"a.yaml", "b.yml", "README.md", "deeper/c.yaml"} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(web), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for recursive, want := range map[bool]int{false: 2, true: 3} {
		if objects, err := Read([]string{dir}, recursive, nil); err != nil || len(objects) != want {
			t.Errorf("recursive %t: got %d objects, %v", recursive, len(objects), err)
		}
	}
}
