package yamledit

import (
	"errors"
	"testing"

	"sigs.k8s.io/yaml"
)

func rewrite(t *testing.T, text, wanted string) (string, error) {
	t.Helper()
	before, err := yaml.YAMLToJSON([]byte(text))
	after, wantedErr := yaml.YAMLToJSON([]byte(wanted))
	if err := errors.Join(err, wantedErr); err != nil {
		t.Fatal(err)
	}
	return Rewrite(text, before, after)
}

// Each text on the right is also the wanted value.
func TestOnlyWhatMustChangeDoes(t *testing.T) {
	for _, test := range [][2]string{
		{"é: 1 # ü\n\n# b\nb:   'x'", "é: 22 # ü\n\n# b\nb:   'it''s'"},
		{"l:\n- {m: {name: a}, v: 1} # a\n- {m: {name: b}, v: 2} # b\n", "l:\n- {m: {name: b}, v: 3} # b\n- m:\n    name: c\n"},
		{"a: x\r\nb:\r\n    c: 1\r\n", "a: \"yes\"\r\nb:\r\n    c: 1\r\n    d:\r\n        e: \"10\"\r\n"},
		{"z: 0\na: 1 # gone\n# stays\nb: 2\nc: 3", "z: 0\n# stays\nb: 2\nd: 4"},
		{"a: |\n  # text\n  more\n# comment\nb: 1\n", "a: short\n# comment\nb: 1\n"},
		{"a:\n  b: two\n    lines\n", "a:\n  b: two\n    lines\n  c: 1\n"},
		{"a:\nb: {} # none\n", "a: 1\nb:\n  c: 1 # none\n"},
		{"l:\n- a: 1 # one\n- a: 2\n- a: 3 # three\n", "l:\n- a: 1 # one\n- a: 3 # three\n"},
		{"l:\n- a: 1\n  b: 2\n", "l:\n- z: 0\n- a: 1\n  b: 2\n"},
		{"l:\n- a: 1\n  b: 2\n", "l:\n- b: 2\nm:\n- 1\n"},
		{"l:\n  - 1\n", "l: []\nm:\n  - 1\n"},
		{"a: {b: 1, c: [1, 2], d: x}", "a: {c: [1, 2, 3], d: 'p,q', e: {f: 1}}"},
		{"a: &n 1\nb: *n\n", "a: &n 1\nb: 2\n"},
		{"a: &m {x: 1}\nb:\n  <<: *m\n", "a: &m {x: 1}\nb:\n  <<: *m\n  x: 2\n"},
		{`{"b":1,"a":"<"}`, `{"b":2,"a":"<"}`},
		{"{\n    \"b\": 1,\n    \"a\": 2\n}\n", "{\n    \"b\": 1,\n    \"c\": {\n        \"d\": \"x\"\n    }\n}\n"},
	} {
		if got, err := rewrite(t, test[0], test[1]); got != test[1] {
			t.Errorf("%q: got %q, %v; want %q", test[0], got, err, test[1])
		}
	}
}

func TestASharedAnchorIsNotChanged(t *testing.T) {
	if got, err := rewrite(t, "a: &n 1\nb: *n\n", "a: 2\nb: 1\n"); !errors.Is(err, ErrEntangled) {
		t.Errorf("got %q, %v", got, err)
	}
}
