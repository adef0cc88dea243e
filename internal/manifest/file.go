package manifest

import (
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/textfile"
)

// file is kept whole, so that it can be written back with one document changed.
type file struct {
	path     string
	encoding encoding.Encoding
	text     string
}

func load(path string, source io.Reader, mebibytes int64) (*file, error) {
	text, found, err := textfile.Read(source, mebibytes)
	if err == nil && !utf8.ValidString(text) {
		err = textfile.ErrNotText
	}
	return &file{path, found, text}, err
}

// part is the text of one document.
type part struct {
	*file
	from, to int
	isJSON   bool
}

func (p *part) String() string { return p.text[p.from:p.to] }

// A file that was joined from others may have their byte order marks in its middle.
var separator = regexp.MustCompile(`[\r\n]\x{feff}?(---|\.\.\.)(?:[ \t\r\n]|$)`)

const byteOrderMark = "\ufeff"

func (f *file) split() (parts []*part) {
	for from := 0; from < len(f.text); {
		to, next := len(f.text), len(f.text)
		if match := separator.FindStringSubmatchIndex(f.text[from:]); match != nil {
			to, next = from+match[0]+1, from+match[3]
		}
		if from == 0 && strings.HasPrefix(f.text, "---") && strings.IndexAny(f.text[len("---"):]+"\n", " \t\r\n") == 0 {
			from = len("---")
		}
		if content := strings.TrimLeft(f.text[from:to], "\r\n"); strings.HasPrefix(content, byteOrderMark) {
			from = to - len(content) + len(byteOrderMark)
		}
		parts, from = append(parts, f.splitJSON(from, to)...), next
	}
	return parts
}

// splitJSON takes apart JSON objects that follow each other. Anything else is one YAML document.
func (f *file) splitJSON(from, to int) (parts []*part) {
	asYAML := []*part{{file: f, from: from, to: to}}
	if !strings.HasPrefix(strings.TrimSpace(f.text[from:to]), "{") {
		return asYAML
	}
	decoder := json.NewDecoder(strings.NewReader(f.text[from:to]))
	for {
		var value json.RawMessage
		switch err := decoder.Decode(&value); {
		case errors.Is(err, io.EOF):
			return parts
		case err != nil && len(parts) > 0:
			// YAML would read the first object, and pass over the rest.
			return append(parts, &part{file: f, from: parts[len(parts)-1].to, to: to})
		case err != nil:
			return asYAML
		}
		end := from + int(decoder.InputOffset())
		parts = append(parts, &part{file: f, from: end - len(value), to: end, isJSON: true})
	}
}
